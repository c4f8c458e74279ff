package review

import (
	"slices"

	"waldo/internal/link"
)

// Labels are a photo's links once reviewers have had their say.
type Labels struct {
	Links    []link.Link // by person. One that reviewers made has no distance or probability.
	Rejected []link.Link // the face links that do not stand
	Absent   []int
	// Agreed lists the people whose link or absence reviewers agree on.
	Agreed []int
}

// Labels applies the reviews to a photo, given the people whom its face links show to be absent.
//
// An answer on which two reviewers agree is a label, unless someone has rejected that box. A face link stands unless
// someone has rejected it or answered otherwise, or reviewers have given its box to another person.
func (r Reviews) Labels(p Photo, absent []int) Labels {
	if len(r[p.Image]) == 0 {
		return Labels{Links: p.Links, Absent: absent}
	}
	agreed, takers := map[int]Answer{}, map[Answer]int{}
	for person := range p.People {
		if answer, ok := r.agreed(Question{p, person}); ok {
			agreed[person] = answer
			takers[answer]++
		}
	}

	var labels Labels
	var unanswered []int
	for person := range p.People {
		q := Question{p, person}
		made := q.Link()
		answer, settled := agreed[person]
		settled = settled && (answer == NotPictured || takers[answer] == 1)
		stands := made != nil && !r.Disputes(q, Answer(made.Box)) && takers[Answer(made.Box)] == 0
		confirmed := made != nil && settled && answer == Answer(made.Box)
		switch {
		case stands || confirmed:
			labels.Links = append(labels.Links, *made)
		case settled && answer == NotPictured:
			labels.Absent = append(labels.Absent, person)
		case settled:
			labels.Links = append(labels.Links, link.Link{Person: person, Box: int(answer)})
		case slices.Contains(absent, person) && !r.Disputes(q, NotPictured):
			unanswered = append(unanswered, person)
		}
		if settled {
			labels.Agreed = append(labels.Agreed, person)
		}
		if made != nil && !stands && !confirmed {
			labels.Rejected = append(labels.Rejected, *made)
		}
	}
	// Faces prove an absence only while every one of their links stands.
	if len(labels.Rejected) == 0 {
		labels.Absent = slices.Sorted(slices.Values(slices.Concat(labels.Absent, unanswered)))
	}
	return labels
}

// agreed gives the one answer that has a quorum and that nobody has rejected.
func (r Reviews) agreed(q Question) (agreed Answer, ok bool) {
	votes := map[Answer]int{}
	for _, answer := range r.Answers(q) {
		votes[answer]++
	}
	count := 0
	for answer, given := range votes {
		if given >= Quorum && answer != Wrong && !r.rejects(q, answer) {
			agreed = answer
			count++
		}
	}
	return agreed, count == 1
}

// Disputes reports whether anyone has rejected an answer, or given another.
func (r Reviews) Disputes(q Question, answer Answer) bool {
	for _, given := range r.Answers(q) {
		if given != answer {
			return true
		}
	}
	return r.rejects(q, answer)
}

// Link gives a person's link, if they have one.
func (l Labels) Link(person int) (link.Link, bool) {
	at := slices.IndexFunc(l.Links, func(made link.Link) bool { return made.Person == person })
	if at < 0 {
		return link.Link{}, false
	}
	return l.Links[at], true
}

// WasRejected reports whether a person's face link does not stand.
func (l Labels) WasRejected(person int) bool {
	return slices.ContainsFunc(l.Rejected, func(made link.Link) bool { return made.Person == person })
}

// ByReviewers reports whether reviewers agree on a person's link or absence.
func (l Labels) ByReviewers(person int) bool { return slices.Contains(l.Agreed, person) }
