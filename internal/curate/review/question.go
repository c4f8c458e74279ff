package review

import (
	"cmp"
	"slices"

	"waldo/internal/caption"
	"waldo/internal/link"
	"waldo/internal/photo/geom"
)

// Quorum is how many reviewers are asked each question, and how many must agree to make a label.
const Quorum = 2

// A Photo is a caption's people and an image's boxes, with the links that faces gave.
type Photo struct {
	Image  string
	People []caption.Person
	Boxes  []geom.Box
	Links  []link.Link
}

// A Question asks where in a photo one of its caption's people is.
type Question struct {
	Photo
	Person int
}

// An Answer is the index of a box, or one of the constants below.
type Answer int

// The answers that name no box.
const (
	NotPictured Answer = -1
	Wrong       Answer = -2 // the face link is wrong, and the reviewer does not say what is right
)

// Link is the person's face link, or nil.
func (q Question) Link() *link.Link {
	at := slices.IndexFunc(q.Links, func(l link.Link) bool { return l.Person == q.Person })
	if at < 0 {
		return nil
	}
	return &q.Links[at]
}

// Identity is the person's, or the candidate's whom the face showed an unsure name to be.
func (q Question) Identity() string {
	if made := q.Link(); made != nil {
		return cmp.Or(made.Identity, q.People[q.Person].Identity)
	}
	return q.People[q.Person].Identity
}

// Concerns reports whether a claim is about the question's person, as whoever they may be.
func (q Question) Concerns(claim Claim) bool {
	person := q.People[q.Person]
	if claim.Identity == q.Identity() || claim.Identity == person.Identity {
		return true
	}
	// A candidate whom two of the caption's names could mean says nothing of either.
	for i, other := range q.People {
		if i != q.Person && (other.Identity == claim.Identity || slices.Contains(other.Candidates, claim.Identity)) {
			return false
		}
	}
	return slices.Contains(person.Candidates, claim.Identity)
}

// Allows reports whether an answer can be given.
func (q Question) Allows(answer Answer) bool {
	if answer == Wrong {
		return q.Link() != nil
	}
	return answer >= NotPictured && int(answer) < len(q.Boxes)
}

// Meaning is the answer that accepting a claim gives. It is not ok if the photo no longer has the claim's box.
func (q Question) Meaning(claim Claim) (answer Answer, ok bool) {
	if claim.NotPictured() {
		return NotPictured, true
	}
	best := sameBoxIoU
	for i, box := range q.Boxes {
		if overlap := box.IoU(claim.Box); overlap >= best {
			answer, ok, best = Answer(i), true, overlap
		}
	}
	return answer, ok
}

// A Verdict is a yes or a no to one claim.
type Verdict struct {
	Claim
	Accepted bool
	Proposed bool // the claim is the reviewer's, not a face link
}

// Verdicts is how an answer is stored: a verdict on the face link, and a yes to whatever the reviewer says instead.
func (q Question) Verdicts(answer Answer) []Verdict {
	var verdicts []Verdict
	claim := Claim{Image: q.Image, Identity: q.Identity()}
	if made := q.Link(); made != nil {
		claim.Box = q.Boxes[made.Box]
		verdicts = append(verdicts, Verdict{Claim: claim, Accepted: answer == Answer(made.Box)})
		if answer == Answer(made.Box) || answer == Wrong {
			return verdicts
		}
	}
	claim.Box = geom.Box{}
	if answer != NotPictured {
		claim.Box = q.Boxes[answer]
	}
	return append(verdicts, Verdict{Claim: claim, Accepted: true, Proposed: true})
}

// Answers gives each reviewer's answer to a question. One who only rejected a link that is gone has none.
func (r Reviews) Answers(q Question) map[string]Answer {
	answers := map[string]Answer{}
	made := q.Link()
	for _, stored := range r[q.Image] {
		meaning, ok := q.Meaning(stored.Claim)
		if !ok || !q.Concerns(stored.Claim) {
			continue
		}
		for reviewer, accepted := range stored.Verdicts {
			_, answered := answers[reviewer]
			if accepted {
				answers[reviewer] = meaning
			} else if !answered && made != nil && meaning == Answer(made.Box) {
				answers[reviewer] = Wrong
			}
		}
	}
	return answers
}

// Replaced gives the stored claims on which a reviewer's new answer to a question replaces their verdict. A no to an
// earlier link stays, in case relinking brings that link back.
func (r Reviews) Replaced(q Question, reviewer string) (ids []int64) {
	made := q.Link()
	for _, stored := range r[q.Image] {
		accepted, given := stored.Verdicts[reviewer]
		meaning, ok := q.Meaning(stored.Claim)
		onLink := ok && made != nil && meaning == Answer(made.Box)
		if given && q.Concerns(stored.Claim) && (accepted || onLink) {
			ids = append(ids, stored.ID)
		}
	}
	return ids
}

// rejects reports whether anyone has said that the person is not in a box.
func (r Reviews) rejects(q Question, box Answer) bool {
	return slices.ContainsFunc(r[q.Image], func(stored Review) bool {
		if stored.NotPictured() || !q.Concerns(stored.Claim) || !stored.Verdicts.Rejected() {
			return false
		}
		meaning, ok := q.Meaning(stored.Claim)
		return ok && meaning == box
	})
}
