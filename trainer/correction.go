package trainer

import (
	"slices"

	"waldo/internal/model/bert"
	"waldo/internal/model/siglip"
	"waldo/internal/model/torch"
	"waldo/trainer/builtin"
)

// A correction is the network that adds to the built-in model's evidence. Its last layers start at zero, so that it
// starts as that model.
type correction struct {
	Words   bert.Embeddings `weights:"embeddings"`
	Encoder bert.Encoder    `weights:"encoder"`

	// Members learn side by side, each from its own loss. Their mean has less of what each has learned by heart.
	Members [members]member `weights:"correction"`

	config  Config
	builtin int // the version of the model that it corrects
}

// A member's layers are nil where the model's configuration has no use for them.
type member struct {
	Narrow  torch.Linear    `weights:"narrow"`
	Trigram torch.Linear    `weights:"trigram"`
	Name    torch.Linear    `weights:"name"`
	Rank    torch.Embedding `weights:"rank"`
	BoxIn   torch.Linear    `weights:"box_in"`
	Crop    *torch.Linear   `weights:"crop"`
	Phrase  *torch.Linear   `weights:"phrase"`
	BoxOut  torch.Linear    `weights:"box_out"`
	Query   torch.Linear    `weights:"query"`  // what a name looks for in a box
	Gates   torch.Linear    `weights:"gates"`  // how much more or less it trusts each term
	Absent  torch.Linear    `weights:"absent"` // how much likelier it is not to be pictured
	Layout  *layoutLayers   `weights:"layout"`
}

// layoutLayers are those of a model with [Config.Layout].
type layoutLayers struct {
	// Side is how far a word speaks of the left or the right, and SideOut what that adds to its vector.
	Side    torch.Linear `weights:"side"`
	SideOut torch.Linear `weights:"side_out"`
	Wanted  torch.Linear `weights:"wanted"` // how much a name wants each layout feature
}

const (
	members     = 4
	hiddenWidth = 64
	// The first four names each have a rank, and another for when they are the last.
	nameRanks = 8

	wordDropout      = 0.3
	tokenDropout     = 0.2
	nameDropout      = 0.15
	geometryDropout  = 0.15
	embeddingDropout = 0.6
	correctionDecay  = 0.3
	// gateRateScale lets a model soon unlearn a prior that its data does not bear out.
	gateRateScale = 9
)

// correctionShapes are those of the layers' weights.
var correctionShapes = map[string][]int{
	"narrow":          {hiddenWidth, bert.Width},
	"trigram":         {hiddenWidth, 3 * hiddenWidth},
	"name":            {hiddenWidth, 2 * hiddenWidth},
	"rank":            {nameRanks, hiddenWidth},
	"box_in":          {hiddenWidth, layoutWidth},
	"box_out":         {hiddenWidth, hiddenWidth},
	"query":           {hiddenWidth, hiddenWidth},
	"gates":           {builtin.TermCount, hiddenWidth},
	"absent":          {1, hiddenWidth},
	"crop":            {hiddenWidth, siglip.Width},
	"phrase":          {hiddenWidth, siglip.Width},
	"layout.side":     {1, bert.Width},
	"layout.side_out": {hiddenWidth, 1},
	"layout.wanted":   {layoutWidth, hiddenWidth},
}

// lastLayers start at zero.
var lastLayers = []string{"query", "gates", "absent", "layout.wanted"}

func newCorrection(r Record) *correction {
	c := r.Config
	n := &correction{config: c, builtin: r.Builtin, Encoder: bert.NewEncoder(c.Layers, c.Dropout)}
	for i := range n.Members {
		m := &n.Members[i]
		if c.uses(Visual) {
			m.Crop = &torch.Linear{}
		}
		if c.uses(Visual) && c.Layout {
			m.Phrase = &torch.Linear{}
		}
		if c.Layout {
			m.Layout = &layoutLayers{}
		}
	}
	return n
}

// forward gives what to add to the log-odds of each pair, and to those of each name being absent.
func (m *member) forward(in memberInputs) (links, absent torch.Tensor) {
	names, boxes := m.names(in), m.boxes(in)
	dot := func(ofNames, ofPairs torch.Tensor) torch.Tensor {
		return ofNames.Rows(in.nameOf).Mul(ofPairs).SumAlong(1)
	}
	links = dot(m.Query.Forward(names), m.BoxOut.Forward(boxes).Rows(in.boxOf))
	links = links.Add(dot(m.Gates.Forward(names), in.terms))
	if l := m.Layout; l != nil {
		links = links.Add(dot(l.Wanted.Forward(names), in.geometry.Rows(in.boxOf)))
	}
	return links.Reshape(-1), m.Absent.Forward(names).Float().Reshape(-1)
}

// names gives a vector for what the caption says of each name.
func (m *member) names(in memberInputs) torch.Tensor {
	x := m.Narrow.Forward(in.words.Dropout(wordDropout)).Rows(in.wordOf)
	if l := m.Layout; l != nil {
		// Mirroring leaves "port" or "links" as they are, so the model learns which words it must read the other way.
		x = x.Add(l.SideOut.Forward(l.Side.Forward(in.words)).Rows(in.wordOf).Mul(in.handedness))
	}
	x = x.Dropout(tokenDropout)
	x = m.Trigram.Then(torch.ReLU, torch.Concat(1, x.Rows(in.previous), x, x.Rows(in.next)))
	pooled := torch.Concat(1, in.after.MatMul(x), in.before.MatMul(x)).Dropout(nameDropout)
	names := m.Name.Forward(pooled).Add(m.Rank.Lookup(x.Scope(), in.ranks))
	if m.Phrase != nil {
		names = names.Add(m.Phrase.Forward(in.phrases.Dropout(embeddingDropout)))
	}
	return names.ReLU()
}

// boxes gives a vector for where each box is, and what it shows.
func (m *member) boxes(in memberInputs) torch.Tensor {
	boxes := m.BoxIn.Forward(in.geometry.Dropout(geometryDropout))
	if m.Crop != nil {
		boxes = boxes.Add(m.Crop.Forward(in.crops.Dropout(embeddingDropout)))
	}
	return boxes.ReLU()
}

// correct gives each example's evidence, with the mean of the members' outputs added.
func (n *correction) correct(s *torch.Scope, b *batch) []builtin.Evidence {
	p := b.pairs(n.builtin)
	in, links, absent := n.read(s, b, p), s.Zeros(1), s.Zeros(1)
	for i := range n.Members {
		ownLinks, ownAbsent := n.Members[i].forward(in)
		links, absent = links.Add(ownLinks), absent.Add(ownAbsent)
	}
	return p.corrected(links.Scale(1.0/members).Values(), absent.Scale(1.0/members).Values())
}

// corrected gives each example's evidence, with the network's outputs added.
func (p pairs) corrected(links, absent []float32) []builtin.Evidence {
	all := slices.Clone(p.evidence)
	for i := range all {
		e := &all[i]
		e.Learned = builtin.NewScores(len(e.Terms), len(e.Terms[0]))
		for person, row := range e.Learned.Links {
			for box := range row {
				row[box] = float64(links[box])
			}
			e.Learned.Absent[person] = float64(absent[person])
			links = links[len(row):]
		}
		absent = absent[len(e.Terms):]
	}
	return all
}

// loss is the mean of the members' losses for a name.
func (n *correction) loss(s *torch.Scope, b *batch) loss {
	p := b.pairs(n.builtin)
	in, total := n.read(s, b, p), s.Zeros(1)
	for i := range n.Members {
		total = total.Add(n.Members[i].loss(b, p, in))
	}
	return loss{assignment, total.Scale(1 / float64(members*b.names))}
}

// loss is the negative log-likelihood of the known links under the built-in model's assignment. That is computed
// outside torch with its gradient, so the tensor is a stand-in that has the same value and the same gradient.
func (m *member) loss(b *batch, p pairs, in memberInputs) torch.Tensor {
	s := in.words.Scope()
	links, absent := m.forward(in)
	var value float64
	var ofLinks, ofAbsent []float32
	for i, evidence := range p.corrected(links.Values(), absent.Values()) {
		surprise, gradient := evidence.Loss(b.examples[i].Links, b.examples[i].Absent)
		value += surprise
		ofLinks = append(ofLinks, floats(slices.Concat(gradient.Links...)...)...)
		ofAbsent = append(ofAbsent, floats(gradient.Absent...)...)
	}
	linear := links.Mul(s.Floats(ofLinks)).Sum().Add(absent.Mul(s.Floats(ofAbsent)).Sum())
	return linear.Shift(value - float64(linear.Values()[0]))
}
