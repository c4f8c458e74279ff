package curate

import (
	"context"
	"slices"
	"time"

	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/store/catalog"
)

// A question that a reviewer has opened and left goes to someone else after this long.
const assignmentLasts = 10 * time.Minute

// A Queue is the order in which one reviewer gets a collection's questions.
type Queue struct {
	Catalog    *catalog.Catalog
	Collection int64
	Version    int64 // whose held-out splits come first
	Reviewer   string
	// Unlinked asks about the names that have no link, in place of those that have one.
	Unlinked bool
}

// A Cursor is a place in a queue. Its zero value is the start.
type Cursor struct {
	Round int
	After int64 // a file's id
}

// A round is one pass over some of a collection's files.
type round struct {
	filter catalog.Filter
	asks   func(q review.Question, answers int) bool
}

func (u Queue) rounds() (rounds []round) {
	linked := func(q review.Question, _ int) bool { return q.Link() != nil }
	unlinked := func(q review.Question, _ int) bool { return q.Link() == nil }
	contradicted := func(q review.Question, _ int) bool { return q.Link() != nil && q.Link().Contradicted }
	// A link that one reviewer has added is no label until a second has seen the name.
	added := round{
		catalog.Filter{Verdict: catalog.AnsweredOnce},
		func(q review.Question, answers int) bool { return q.Link() == nil && answers > 0 },
	}
	if u.Unlinked {
		return []round{added, {catalog.Filter{}, unlinked}}
	}
	// The last has every file, and so takes in those of no version.
	for _, split := range []string{dataset.Test, dataset.Validation, ""} {
		filter := catalog.Filter{Version: u.Version, Split: split, Unconfirmed: true, Linked: new(true)}
		doubted := filter
		doubted.Contradicted = true
		rounds = append(rounds, round{doubted, contradicted})
		if split == "" {
			rounds = append(rounds, added)
		}
		rounds = append(rounds, round{filter, linked})
	}
	return rounds
}

// Next assigns the reviewer the first question from a cursor on that still needs them, and gives the cursor from which
// to go on. It gives up after a while, with no question, so that the caller can show a sign of life. At the end of the
// queue it gives neither.
func (u Queue) Next(ctx context.Context, from Cursor) (id *catalog.QuestionID, next *Cursor, err error) {
	err = u.Catalog.Assigning(ctx, u.Collection, func(rows *catalog.Catalog) error {
		u.Catalog = rows
		id, next, err = u.Peek(ctx, from, catalog.QuestionID{})
		if err != nil || id == nil {
			return err
		}
		return rows.Assign(ctx, catalog.Assignment{QuestionID: *id, Reviewer: u.Reviewer}, assignmentLasts)
	})
	return id, next, err
}

// Peek is Next, except that it assigns nothing and passes over one question.
func (u Queue) Peek(ctx context.Context, at Cursor, except catalog.QuestionID) (*catalog.QuestionID, *Cursor, error) {
	// The next question is most often in the next few files, so the batches start small.
	const firstBatch, largestBatch, mostFiles = 8, 512, 3000
	rounds, size, seen := u.rounds(), firstBatch, 0
	for at.Round >= 0 && at.Round < len(rounds) {
		if seen > mostFiles {
			return nil, &at, nil
		}
		r := rounds[at.Round]
		files, err := u.Catalog.Browse(ctx, u.Collection, r.filter, catalog.Range{After: at.After, Limit: size})
		if err != nil {
			return nil, nil, err
		}
		id, err := u.firstOpen(ctx, r, files, except)
		switch {
		case err != nil:
			return nil, nil, err
		case id != nil:
			return id, &Cursor{at.Round, id.FileID - 1}, nil
		case len(files) < size:
			at = Cursor{Round: at.Round + 1}
		default:
			at.After, seen, size = files[size-1].ID, seen+size, min(4*size, largestBatch)
		}
	}
	return nil, nil, nil
}

func (u Queue) firstOpen(
	ctx context.Context, r round, files []catalog.File, except catalog.QuestionID,
) (*catalog.QuestionID, error) {
	if len(files) == 0 {
		return nil, nil
	}
	ids, images := make([]int64, len(files)), make([]string, len(files))
	for i, file := range files {
		ids[i], images[i] = file.ID, file.Image
	}
	reviews, err := u.Catalog.Reviews(ctx, u.Collection, images)
	if err != nil {
		return nil, err
	}
	assignments, err := u.Catalog.Assignments(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		for person := range file.People {
			q := review.Question{Photo: file.Photo(), Person: person}
			id, answers := catalog.QuestionID{FileID: file.ID, Person: person}, reviews.Answers(q)
			if id != except && r.asks(q, len(answers)) && u.isNeeded(id, answers, assignments) {
				return &id, nil
			}
		}
	}
	return nil, nil
}

// isNeeded reports whether a question still has room for the reviewer.
func (u Queue) isNeeded(id catalog.QuestionID, answers map[string]review.Answer, all []catalog.Assignment) bool {
	_, answered := answers[u.Reviewer]
	if answered || slices.Contains(all, catalog.Assignment{QuestionID: id, Reviewer: u.Reviewer, Skipped: true}) {
		return false
	}
	others := len(answers)
	for _, a := range all {
		_, counted := answers[a.Reviewer]
		if a.QuestionID == id && a.Reviewer != u.Reviewer && !a.Skipped && !counted {
			others++
		}
	}
	return others < review.Quorum
}

// Answer records the reviewer's answer, in place of any that they gave before.
func (u Queue) Answer(ctx context.Context, q review.Question, answer review.Answer) error {
	return u.Catalog.SaveVerdicts(ctx, u.Collection, q, u.Reviewer, q.Verdicts(answer))
}

// Withdraw takes back the reviewer's answer or skip. With skip set, the queue never gives them the question again.
func (u Queue) Withdraw(ctx context.Context, file int64, q review.Question, skip bool) error {
	if err := u.Catalog.SaveVerdicts(ctx, u.Collection, q, u.Reviewer, nil); err != nil {
		return err
	}
	id := catalog.QuestionID{FileID: file, Person: q.Person}
	assignment := catalog.Assignment{QuestionID: id, Reviewer: u.Reviewer, Skipped: skip}
	return u.Catalog.Assign(ctx, assignment, assignmentLasts)
}
