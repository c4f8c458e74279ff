package web

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"waldo/internal/curate"
	"waldo/internal/store/catalog"
)

// A trail is what a review page's address remembers: the queue, the place in it, and the question before.
type trail struct {
	unlinked bool
	cursor   curate.Cursor
	previous catalog.QuestionID
}

func readTrail(r *request) trail {
	return trail{
		unlinked: r.query("queue") == "unlinked",
		cursor:   curate.Cursor{Round: int(number(r.query("round"))), After: number(r.query("after"))},
		previous: catalog.QuestionID{FileID: number(r.query("file")), Person: int(number(r.query("person")))},
	}
}

// query begins with a question mark.
func (t trail) query() string {
	query := url.Values{"round": {fmt.Sprint(t.cursor.Round)}, "after": {fmt.Sprint(t.cursor.After)}}
	if t.unlinked {
		query.Set("queue", "unlinked")
	}
	if t.previous.FileID > 0 {
		query.Set("file", fmt.Sprint(t.previous.FileID))
		query.Set("person", fmt.Sprint(t.previous.Person))
	}
	return "?" + query.Encode()
}

// undo is where to send the form that takes back the answer before, or empty.
func (t trail) undo(r *request) string {
	if t.previous.FileID == 0 {
		return ""
	}
	return questionAddress(r, t.previous) + trail{unlinked: t.unlinked, cursor: t.cursor}.query()
}

// Each question has an address of its own, so that Back and reloading show the same one again.
func questionAddress(r *request, id catalog.QuestionID) string {
	return fmt.Sprintf("%s/review/%d/%d", r.base(), id.FileID, id.Person)
}

func (s site) queue(r *request, reviewer string, t trail) (curate.Queue, error) {
	version, err := s.newest(r)
	return curate.Queue{
		Catalog: s.Catalog, Collection: r.collection.ID, Version: version.ID, Reviewer: reviewer, Unlinked: t.unlinked,
	}, err
}

// advance gives the address of a reviewer's next question, or of a page that looks further. It is empty when nothing
// is left.
func advance(r *request, queue curate.Queue, t trail) (address string, found bool, err error) {
	id, next, err := queue.Next(r.Context(), t.cursor)
	// Others may have left questions that the reviewer passed while they had them.
	if err == nil && next == nil && t.cursor != (curate.Cursor{}) && !r.URL.Query().Has("searching") {
		id, next, err = queue.Next(r.Context(), curate.Cursor{})
	}
	if err != nil || next == nil {
		return "", false, err
	}
	t.cursor = *next
	if id == nil {
		return r.base() + "/review" + t.query() + "&searching", false, nil
	}
	return questionAddress(r, *id) + t.query(), true, nil
}

func (s site) nextQuestion(r *request) error {
	reviewer, t := s.Gate.reviewer(r.Request), readTrail(r)
	page := s.reviewFields(r, t)
	if reviewer == "" {
		return r.show("review", page)
	}
	queue, err := s.queue(r, reviewer, t)
	if err != nil {
		return err
	}
	address, found, err := advance(r, queue, t)
	if err != nil {
		return err
	}
	if found {
		return r.redirect(address)
	}
	page["Onward"] = address
	return r.show("review", page)
}

func (s site) reviewFields(r *request, t trail) fields {
	return fields{
		"Signature": s.Gate.sign(s.Gate.reviewer(r.Request)), "MayRename": s.Gate.isOwned(),
		"Unlinked": t.unlinked, "Undo": t.undo(r),
	}
}

// prepareNext encodes the pictures of the question that will probably come next, while the reviewer looks at this one.
func (s site) prepareNext(ctx context.Context, queue curate.Queue, from curate.Cursor, shown catalog.QuestionID) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	id, _, err := queue.Peek(ctx, from, shown)
	if err != nil || id == nil {
		return
	}
	next, err := s.loadQuestion(ctx, queue.Collection, *id)
	if err != nil {
		return
	}
	for _, wanted := range []picture{next.photo(), next.portrait} {
		if wanted.key != "" {
			_, _ = s.pictures.get(ctx, wanted)
		}
	}
}
