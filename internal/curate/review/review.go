// Package review holds people's verdicts on links, in place of the paper's crowd workers, and the labels they make.
package review

import "waldo/internal/photo/geom"

// A Claim says that someone is in a box of an image, or with the zero Box, that they are not pictured.
type Claim struct {
	Image    string
	Identity string
	Box      geom.Box
}

// Another detector's box for the same person, or the box in another copy of the photo, overlaps by at least this much.
const sameBoxIoU = 0.5

// NotPictured reports whether the claim has no box.
func (c Claim) NotPictured() bool { return c.Box == geom.Box{} }

// Same reports whether two claims about one image say the same thing.
func (c Claim) Same(other Claim) bool {
	if c.Identity != other.Identity || c.NotPictured() != other.NotPictured() {
		return false
	}
	return c.NotPictured() || c.Box.IoU(other.Box) >= sameBoxIoU
}

// Verdicts say, by reviewer, whether each accepted a claim.
type Verdicts map[string]bool

// Rejected reports whether anyone said no.
func (v Verdicts) Rejected() bool {
	for _, accepted := range v {
		if !accepted {
			return true
		}
	}
	return false
}

// A Review is a claim that has verdicts.
type Review struct {
	ID int64
	Claim
	Verdicts Verdicts
}

// Reviews are grouped by image.
type Reviews map[string][]Review

// A Tally counts a collection's face links by how their reviews stand.
type Tally struct {
	Once, Twice int // reviewed by one, and by two or more
	Confirmed   int
	Agreed      int // of those reviewed twice, all yes or all no
}

// Agreement is the share of twice-reviewed links on which the reviewers agree.
func (t Tally) Agreement() float64 { return float64(t.Agreed) / float64(max(t.Twice, 1)) }

// Precision estimates the share of links that are right, counting a disagreement as half.
func (t Tally) Precision() float64 {
	return (float64(t.Confirmed) + float64(t.Twice-t.Agreed)/2) / float64(max(t.Twice, 1))
}
