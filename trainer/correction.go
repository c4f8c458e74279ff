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

	config Config
}

type member struct {
	Narrow  torch.Linear    `weights:"narrow"`
	Trigram torch.Linear    `weights:"trigram"`
	Name    torch.Linear    `weights:"name"`
	Rank    torch.Embedding `weights:"rank"`
	BoxIn   torch.Linear    `weights:"box_in"`
	Crop    *torch.Linear   `weights:"crop"` // nil for a model without images
	BoxOut  torch.Linear    `weights:"box_out"`
	Query   torch.Linear    `weights:"query"`  // what a name looks for in a box
	Gates   torch.Linear    `weights:"gates"`  // how much more or less it trusts each term
	Absent  torch.Linear    `weights:"absent"` // how much likelier it is not to be pictured
}

const (
	members       = 4
	hiddenWidth   = 64
	hiddenDropout = 0.35
	geometryWidth = spatialWidth + ranksWidth
	// The first four names each have a rank, and another for when they are the last.
	nameRanks = 8
)

// correctionShapes are those of the layers' weights.
var correctionShapes = map[string][]int{
	"narrow":  {hiddenWidth, bert.Width},
	"trigram": {hiddenWidth, 3 * hiddenWidth},
	"name":    {hiddenWidth, 2 * hiddenWidth},
	"rank":    {nameRanks, hiddenWidth},
	"box_in":  {hiddenWidth, geometryWidth},
	"box_out": {hiddenWidth, hiddenWidth},
	"query":   {hiddenWidth, hiddenWidth},
	"gates":   {builtin.TermCount, hiddenWidth},
	"absent":  {1, hiddenWidth},
	"crop":    {hiddenWidth, siglip.Width},
}

// lastLayers start at zero.
var lastLayers = []string{"query", "gates", "absent"}

func newCorrection(c Config) *correction {
	n := &correction{config: c, Encoder: bert.NewEncoder(c.Layers, c.Dropout)}
	if c.uses(Visual) {
		for i := range n.Members {
			n.Members[i].Crop = &torch.Linear{}
		}
	}
	return n
}

// pairs lists every name of a batch with every box of its own example, and the evidence for each.
type pairs struct {
	evidence     []builtin.Evidence // by example
	names, boxes []int
	terms        []float32
}

func (b *batch) pairs() (p pairs) {
	for i, e := range b.examples {
		evidence := e.evidence()
		p.evidence = append(p.evidence, evidence)
		for person, row := range evidence.Terms {
			for box := range row {
				p.names, p.boxes = append(p.names, b.firstName[i]+person), append(p.boxes, b.firstBox[i]+box)
				p.terms = append(p.terms, row[box][:]...)
			}
		}
	}
	return p
}

// memberInputs are a batch as every member reads it.
type memberInputs struct {
	words, previous, next torch.Tensor // a row for each token, and the rows of its neighbours
	after, before         torch.Tensor // names × tokens: the means of the words after and before each name
	ranks                 []int
	geometry, crops       torch.Tensor // a row for each box
	nameOf, boxOf, terms  torch.Tensor // a row for each pair
}

func (n *correction) read(s *torch.Scope, b *batch, p pairs) (in memberInputs) {
	var sequences [][]int
	var lengths, previous, own, next []int
	var geometry []float32
	for _, e := range b.examples {
		sequences, lengths = append(sequences, e.tokens), append(lengths, len(e.tokens))
		first := len(own)
		for i := range e.tokens {
			previous, next = append(previous, first+max(i-1, 0)), append(next, first+min(i+1, len(e.tokens)-1))
			own = append(own, first+i)
		}
		in.ranks, geometry = append(in.ranks, e.ranks()...), append(geometry, e.geometry()...)
	}
	in.words = n.Encoder.Forward(n.Words.Forward(s, sequences), lengths, own)
	in.previous, in.next = s.Indices(previous), s.Indices(next)

	after, before := make([]float32, b.names*len(own)), make([]float32, b.names*len(own))
	first := 0
	for i, e := range b.examples {
		following, preceding := e.clauses()
		for person := range e.People {
			row := (b.firstName[i]+person)*len(own) + first
			average(after[row:], following, person)
			average(before[row:], preceding, person)
		}
		first += len(e.tokens)
	}
	in.after, in.before = s.Floats(after, b.names, len(own)), s.Floats(before, b.names, len(own))

	in.geometry = s.Floats(geometry, b.boxes, geometryWidth)
	if n.config.uses(Visual) {
		in.crops = b.crops(s)
	}
	in.nameOf, in.boxOf = s.Indices(p.names), s.Indices(p.boxes)
	in.terms = s.Floats(p.terms, len(p.names), builtin.TermCount)
	return in
}

// forward gives what to add to the log-odds of each pair, and to those of each name being absent.
func (m *member) forward(in memberInputs) (links, absent torch.Tensor) {
	x := m.Narrow.Forward(in.words).Dropout(hiddenDropout)
	x = m.Trigram.Then(torch.ReLU, torch.Concat(1, x.Rows(in.previous), x, x.Rows(in.next)))
	pooled := torch.Concat(1, in.after.MatMul(x), in.before.MatMul(x)).Dropout(hiddenDropout)
	names := m.Name.Forward(pooled).Add(m.Rank.Lookup(x.Scope(), in.ranks)).ReLU()

	boxes := m.BoxIn.Forward(in.geometry)
	if m.Crop != nil {
		boxes = boxes.Add(m.Crop.Forward(in.crops.Dropout(hiddenDropout)))
	}
	boxes = m.BoxOut.Forward(boxes.ReLU())

	dot := func(ofNames, ofPairs torch.Tensor) torch.Tensor {
		return ofNames.Rows(in.nameOf).Mul(ofPairs).SumAlong(1)
	}
	links = dot(m.Query.Forward(names), boxes.Rows(in.boxOf)).Add(dot(m.Gates.Forward(names), in.terms))
	return links.Reshape(-1), m.Absent.Forward(names).Float().Reshape(-1)
}

// correct gives each example's evidence, with the mean of the members' outputs added.
func (n *correction) correct(s *torch.Scope, b *batch) []builtin.Evidence {
	p := b.pairs()
	in, links, absent := n.read(s, b, p), s.Zeros(1), s.Zeros(1)
	for i := range n.Members {
		ownLinks, ownAbsent := n.Members[i].forward(in)
		links, absent = links.Add(ownLinks), absent.Add(ownAbsent)
	}
	return p.corrected(links.Scale(1.0/members).Values(), absent.Scale(1.0/members).Values())
}

// average sets the weights that take the mean of one person's tokens.
func average(weights []float32, owners []int, person int) {
	count := 0.0
	for _, owner := range owners {
		count += is(owner == person)
	}
	for token, owner := range owners {
		if owner == person {
			weights[token] = float32(1 / count)
		}
	}
}

// crops gives how each box's embedding differs from the mean of its photo's, or zeros where there are none.
func (b *batch) crops(s *torch.Scope) torch.Tensor {
	// Unit vectors of this many numbers are too faint for a new layer to learn from quickly.
	const gain = 8
	embeddings, centring := make([]byte, b.boxes*siglip.Size), make([]float32, b.boxes*b.boxes)
	for i, e := range b.examples {
		first := b.firstBox[i]
		copy(embeddings[first*siglip.Size:], e.BoxEmbeddings)
		for box := range e.Boxes {
			for other := range e.Boxes {
				centring[(first+box)*b.boxes+first+other] = float32(gain * (is(box == other) - 1/float64(len(e.Boxes))))
			}
		}
	}
	return s.Floats(centring, b.boxes, b.boxes).MatMul(s.Halves(embeddings, b.boxes, siglip.Width))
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
	p := b.pairs()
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
