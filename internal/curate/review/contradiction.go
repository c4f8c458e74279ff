package review

import "waldo/internal/caption"

// FlagContradictions marks the links that go against a position that the caption states. Such a link is only
// reviewed sooner: a dataset's labels must not depend on the wording that it is there to test.
func (p Photo) FlagContradictions(text string) {
	if len(p.Links) == 0 || len(p.Boxes) < 2 {
		return
	}
	positions := caption.ReadPositions(caption.Masked(text, p.People))
	across := map[int]float64{}
	for _, l := range p.Links {
		across[l.Person], _ = p.Boxes[l.Box].Center()
	}
	wrong := map[int]bool{}
	for _, pair := range positions.LeftOf {
		left, leftLinked := across[pair[0]]
		right, rightLinked := across[pair[1]]
		if leftLinked && rightLinked && left > right {
			wrong[pair[0]], wrong[pair[1]] = true, true
		}
	}
	leftmost, rightmost := 1.0, 0.0
	for _, box := range p.Boxes {
		x, _ := box.Center()
		leftmost, rightmost = min(leftmost, x), max(rightmost, x)
	}
	for i, l := range p.Links {
		side, x := positions.People[l.Person].Side, across[l.Person]
		farSide := side == caption.Left && x == rightmost || side == caption.Right && x == leftmost
		p.Links[i].Contradicted = wrong[l.Person] || farSide
	}
}
