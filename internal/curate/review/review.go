// Package review holds people's verdicts on links, in place of the paper's crowd workers.
package review

import "waldo/internal/photo/geom"

// A Claim says that someone is in a box of an image. Another detector's box for the same person is the same claim.
type Claim struct {
	Image    string
	Identity string
	Box      geom.Box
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

// Confirmed reports whether two reviewers said yes, and none no.
func (v Verdicts) Confirmed() bool { return len(v) >= 2 && !v.Rejected() }

// Awaits reports whether a reviewer's verdict is still wanted.
func (v Verdicts) Awaits(reviewer string) bool {
	_, given := v[reviewer]
	return len(v) < 2 && !given
}

// A Review is a claim that has verdicts.
type Review struct {
	ID int64
	Claim
	Verdicts Verdicts
}

// Reviews are grouped by image.
type Reviews map[string][]Review

// Find gives the review whose box overlaps a claim's most, if by half or more. Without one it gives the zero Review.
func (r Reviews) Find(claim Claim) (found Review) {
	best := 0.5
	for _, candidate := range r[claim.Image] {
		if overlap := candidate.Box.IoU(claim.Box); candidate.Identity == claim.Identity && overlap >= best {
			found, best = candidate, overlap
		}
	}
	return found
}

// Of gives the verdicts on a claim.
func (r Reviews) Of(claim Claim) Verdicts { return r.Find(claim).Verdicts }

// A Tally counts a collection's claims by how their reviews stand.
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
