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

	Narrow  torch.Linear    `weights:"correction.narrow"`
	Trigram torch.Linear    `weights:"correction.trigram"`
	Name    torch.Linear    `weights:"correction.name"`
	Rank    torch.Embedding `weights:"correction.rank"`
	BoxIn   torch.Linear    `weights:"correction.box_in"`
	BoxOut  torch.Linear    `weights:"correction.box_out"`
	Query   torch.Linear    `weights:"correction.query"`  // what a name looks for in a box
	Gates   torch.Linear    `weights:"correction.gates"`  // how much more or less it trusts each term
	Absent  torch.Linear    `weights:"correction.absent"` // how much likelier it is not to be pictured
	Crop    *torch.Linear   `weights:"correction.crop"`   // nil for a model without images

	config Config
}

const (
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
		n.Crop = &torch.Linear{}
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

// forward gives what to add to the log-odds of each pair, and to those of each name being absent.
func (n *correction) forward(s *torch.Scope, b *batch, p pairs) (links, absent torch.Tensor) {
	nameOf, boxOf := s.Indices(p.names), s.Indices(p.boxes)
	dot := func(ofNames, ofPairs torch.Tensor) torch.Tensor { return ofNames.Rows(nameOf).Mul(ofPairs).SumAlong(1) }

	names := n.names(s, b)
	var geometry []float32
	for _, e := range b.examples {
		geometry = append(geometry, e.geometry()...)
	}
	boxes := n.BoxIn.Forward(s.Floats(geometry, b.boxes, geometryWidth))
	if n.Crop != nil {
		boxes = boxes.Add(n.Crop.Forward(b.crops(s).Dropout(hiddenDropout)))
	}
	boxes = n.BoxOut.Forward(boxes.ReLU())

	links = dot(n.Query.Forward(names), boxes.Rows(boxOf))
	links = links.Add(dot(n.Gates.Forward(names), s.Floats(p.terms, len(p.names), builtin.TermCount)))
	return links.Reshape(-1), n.Absent.Forward(names).Float().Reshape(-1)
}

// names gives each person a vector, from the words after each of their mentions and the words before.
func (n *correction) names(s *torch.Scope, b *batch) torch.Tensor {
	var sequences [][]int
	var lengths, previous, own, next, ranks []int
	for _, e := range b.examples {
		sequences, lengths = append(sequences, e.tokens), append(lengths, len(e.tokens))
		first := len(own)
		for i := range e.tokens {
			previous, next = append(previous, first+max(i-1, 0)), append(next, first+min(i+1, len(e.tokens)-1))
			own = append(own, first+i)
		}
		ranks = append(ranks, e.ranks()...)
	}
	x := n.Encoder.Forward(n.Words.Forward(s, sequences), lengths, own)
	x = n.Narrow.Forward(x).Dropout(hiddenDropout)
	x = n.Trigram.Then(torch.ReLU, torch.Concat(1, x.Rows(s.Indices(previous)), x, x.Rows(s.Indices(next))))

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
	pool := func(weights []float32) torch.Tensor { return s.Floats(weights, b.names, len(own)).MatMul(x) }
	pooled := torch.Concat(1, pool(after), pool(before)).Dropout(hiddenDropout)
	return n.Name.Forward(pooled).Add(n.Rank.Lookup(s, ranks)).ReLU()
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

// loss is the negative log-likelihood of the known links under the built-in model's assignment. That is computed
// outside torch with its gradient, so the tensor is a stand-in that has the same value and the same gradient.
func (n *correction) loss(s *torch.Scope, b *batch) loss {
	p := b.pairs()
	links, absent := n.forward(s, b, p)
	var value float64
	var ofLinks, ofAbsent []float32
	for i, evidence := range p.corrected(links.Values(), absent.Values()) {
		surprise, gradient := evidence.Loss(b.examples[i].Links, b.examples[i].Absent)
		value += surprise
		ofLinks = append(ofLinks, floats(slices.Concat(gradient.Links...)...)...)
		ofAbsent = append(ofAbsent, floats(gradient.Absent...)...)
	}
	linear := links.Mul(s.Floats(ofLinks)).Sum().Add(absent.Mul(s.Floats(ofAbsent)).Sum())
	return loss{assignment, linear.Shift(value - float64(linear.Values()[0])).Scale(1 / float64(b.names))}
}
