package builtin

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/photo/geom"
)

// Version changes with the terms or their weights. The earlier versions can still be had, since a trained model
// corrects the one that it was trained on.
const Version = 2

// The terms of the evidence.
const (
	size = iota
	sizeIfFirst
	bystander
	offCentreIfFirst
	mentionOrder
	faceless
	sharpness
	othersBeyond
	fromEdge
	rankError
	offMiddle
	listError
	depth
	level
	posture
	similarity
	// Version 2 added these.
	cutOff
	orderIfConjoined
	TermCount
)

type term struct {
	kind   Kind
	weight float32
}

// terms has each term's weight. docs/linking.md says where they come from.
var terms = [TermCount]term{
	size:             {Priors, 0.1},
	sizeIfFirst:      {Priors, 1.1},
	bystander:        {Priors, -1},
	offCentreIfFirst: {Priors, -2},
	mentionOrder:     {Priors, -0.4},
	faceless:         {Priors, -1.5},
	sharpness:        {Priors, 0.3},
	othersBeyond:     {Position, -1},
	fromEdge:         {Position, -7},
	rankError:        {Position, -2},
	offMiddle:        {Position, -7},
	listError:        {Position, -1},
	depth:            {Position, 1.2},
	level:            {Position, 2.5},
	posture:          {Position, 1},
	similarity:       {Appearance, 25},
	cutOff:           {Priors, -0.9},
	orderIfConjoined: {Priors, -0.4},
}

// termsOf gives the terms with the weights that they had in a version.
func termsOf(version int) [TermCount]term {
	all := terms
	if version == 1 {
		all[offCentreIfFirst].weight, all[mentionOrder].weight = -3.5, -0.8
		all[cutOff].weight, all[orderIfConjoined].weight = 0, 0
	}
	return all
}

// Terms are the pieces of evidence for one link, each multiplied by its weight.
type Terms [TermCount]float32

// set takes a value that has yet to be weighed.
func (t *Terms) set(term int, value float64) { t[term] = float32(value) }

func (t *Terms) weigh(by *[TermCount]term) {
	for i := range t {
		t[i] *= by[i].weight
	}
}

// Of gives the terms that a version has.
func (t *Terms) Of(version int) []float32 {
	if version == 1 {
		return t[:cutOff]
	}
	return t[:]
}

// Sum adds the terms up.
func (t *Terms) Sum() (sum float64) {
	for _, value := range t {
		sum += float64(value)
	}
	return sum
}

// A scene compares a sample's boxes with each other.
type scene struct {
	*dataset.Sample
	centres []float64
	// prominence is how far a caption's writer would count each person: 1 for the main ones, near 0 for bystanders.
	prominence []float64
	// subject is how surely the first name is what the photo is of: less so if the caption opens with something else.
	subject             float64
	conjoined           bool // the caption chains names, as in "A, B and C", which often run from left to right
	largest, sharpest   float64
	leftmost, rightmost float64 // of the prominent people's centres
}

// chainOfNames allows a short title before the second name.
var chainOfNames = regexp.MustCompile(`\[NAME\]\s*(?:,|,? ?and|&)(?: [\pL.-]+){0,3}\s*\[NAME\]`)

func newScene(s *dataset.Sample) scene {
	// A person with this share of the reference area is counted in full, and one with a quarter of it not at all.
	const counted = 0.3
	c := scene{Sample: s, leftmost: 1, subject: 1, conjoined: chainOfNames.MatchString(s.Caption)}
	if opening, _, _ := strings.Cut(s.Caption, caption.Mask); len(strings.Fields(opening)) > 2 {
		c.subject = 0.5
	}
	var areas []float64
	for box, b := range s.Boxes {
		c.centres, areas = append(c.centres, centreX(b)), append(areas, max(b.Area(), 1e-6))
		if face := s.Face(box); face != nil {
			c.sharpest = max(c.sharpest, float64(face.Sharpness)+1)
		}
	}
	sorted := slices.Sorted(slices.Values(areas))
	c.largest = sorted[len(sorted)-1]
	// With three names, the third largest person is no bystander.
	reference := sorted[max(len(sorted)-len(s.People), 0)]
	for box, area := range areas {
		c.prominence = append(c.prominence, min(max((4*area/(counted*reference)-1)/3, 0), 1))
		if c.prominence[box] > 0.25 {
			c.leftmost, c.rightmost = min(c.leftmost, c.centres[box]), max(c.rightmost, c.centres[box])
		}
	}
	return c
}

func centreX(b geom.Box) float64 { return (b.X1 + b.X2) / 2 }
func centreY(b geom.Box) float64 { return (b.Y1 + b.Y2) / 2 }

func (c scene) relativeSize(box int) float64 {
	return math.Log(max(c.Boxes[box].Area()/c.largest, 1e-3))
}

// addPriors takes the person's rank in the order of mention. A stated place overrules what that order suggests.
func (c scene) addPriors(t *Terms, box, rank int, placed bool) {
	t.set(size, c.relativeSize(box))
	t.set(bystander, 1-c.prominence[box])
	if face := c.Face(box); face != nil {
		t.set(sharpness, math.Log((float64(face.Sharpness)+1)/c.sharpest))
	} else if c.sharpest > 0 {
		t.set(faceless, 1)
	}
	if placed {
		// Whoever writes "left" means among the people who stand out.
		t[bystander] *= 2
		return
	}
	t.set(cutOff, sidesTouched(c.Boxes[box]))
	if rank == 0 {
		t.set(sizeIfFirst, c.subject*c.relativeSize(box))
		t.set(offCentreIfFirst, c.subject*math.Abs(c.centres[box]-0.5))
	}
	if len(c.People) > 1 {
		left, right := c.neighbours(box, false)
		offOrder := math.Abs(shareAcross(left, right) - (float64(rank)+0.5)/float64(len(c.People)))
		t.set(mentionOrder, offOrder)
		if c.conjoined {
			t.set(orderIfConjoined, offOrder)
		}
	}
}

// sidesTouched counts the sides of the photo that a box reaches. A photographer seldom cuts the subject off there.
func sidesTouched(b geom.Box) float64 {
	const margin = 0.02
	touches := func(gap float64) float64 { return min(max(1-gap/margin, 0), 1) }
	return touches(b.X1) + touches(1-b.X2)
}

// neighbours counts the prominent people on each side of a box, or only those who seem to be in its row.
func (c scene) neighbours(box int, inRow bool) (left, right float64) {
	b := c.Boxes[box]
	for other, weight := range c.prominence {
		if inRow {
			rise := (c.Boxes[other].Y1 - b.Y1) / max(0.25*b.Height(), 1e-3)
			weight *= math.Exp(-rise * rise)
		}
		switch {
		case c.centres[other] < c.centres[box]:
			left += weight
		case c.centres[other] > c.centres[box]:
			right += weight
		}
	}
	return left, right
}

// shareAcross is how far along a line of people someone is, from 0 to 1.
func shareAcross(left, right float64) float64 { return (left + 0.5) / (left + right + 1) }

func (c scene) addPosition(t *Terms, box int, at caption.Position) {
	// Past this, being off by one person more says nothing new.
	const farthest = 2
	left, right := c.neighbours(box, at.Row != caption.NoRow)
	// A bystander at the very edge is no further left than the leftmost of the main people.
	x := min(max(c.centres[box], c.leftmost), c.rightmost)
	switch at.Side {
	case caption.Left:
		t.set(othersBeyond, min(left, farthest))
		t.set(fromEdge, x)
	case caption.Right:
		t.set(othersBeyond, min(right, farthest))
		t.set(fromEdge, 1-x)
	case caption.Centre:
		t.set(offMiddle, math.Abs(shareAcross(left, right)-0.5)+math.Abs(x-0.5))
	}
	if at.FromLeft > 0 {
		t.set(rankError, min(math.Abs(left+1-float64(at.FromLeft)), farthest))
	} else if at.FromRight > 0 {
		t.set(rankError, min(math.Abs(right+1-float64(at.FromRight)), farthest))
	}
	if at.Listed > 0 {
		want := shareAcross(float64(at.Listed-1), float64(at.ListLength-at.Listed))
		t.set(listError, min(math.Abs(shareAcross(left, right)-want)*float64(at.ListLength), farthest))
	}
	c.addHeight(t, box, at)
}

// addHeight has the terms of rows, levels and postures, which all show in how high a box is.
func (c scene) addHeight(t *Terms, box int, at caption.Position) {
	switch at.Row {
	case caption.Front:
		t.set(depth, c.nearness(box))
	case caption.Back:
		t.set(depth, -c.nearness(box))
	case caption.Middle:
		t.set(depth, -math.Abs(c.nearness(box)))
	}
	switch at.Level {
	case caption.Top:
		t.set(level, -c.excess(box, centreY))
	case caption.Bottom:
		t.set(level, c.excess(box, centreY))
	}
	head := func(b geom.Box) float64 { return b.Y1 }
	switch at.Posture {
	case caption.Seated:
		t.set(posture, c.excess(box, head))
	case caption.Standing:
		t.set(posture, -c.excess(box, head))
	}
}

// nearness is high for someone in front: their feet or their head are lower in the photo, or they are larger.
func (c scene) nearness(box int) float64 {
	return c.excess(box, func(b geom.Box) float64 { return b.Y2 + b.Y1/2 + math.Sqrt(b.Area())/2 })
}

// excess is how far a measure of a box is above the mean of all boxes, from -1 to 1. Differences of much less than a
// tenth of the photo count for little.
func (c scene) excess(box int, measure func(geom.Box) float64) float64 {
	mean := 0.0
	for _, b := range c.Boxes {
		mean += measure(b) / float64(len(c.Boxes))
	}
	return math.Tanh((measure(c.Boxes[box]) - mean) / 0.1)
}

// addAppearance takes one person's cosines, of which only the differences mean anything.
func addAppearance(row []Terms, cosines []float64) {
	for box, cosine := range cosines {
		row[box].set(similarity, cosine-slices.Max(cosines))
	}
}
