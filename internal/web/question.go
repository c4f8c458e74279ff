package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"waldo/internal/curate"
	"waldo/internal/curate/review"
	"waldo/internal/photo/geom"
	"waldo/internal/store/catalog"
)

// An asked question is one with all that its page shows.
type asked struct {
	review.Question
	file     catalog.File
	portrait picture
}

func (s site) loadQuestion(ctx context.Context, collection int64, id catalog.QuestionID) (asked, error) {
	file, err := s.Catalog.File(ctx, collection, id.FileID, 0)
	if err != nil {
		return asked{}, err
	}
	if !file.IsKept() || id.Person >= len(file.People) {
		return asked{}, refusal{http.StatusNotFound, "This photo is not open for review. It may have changed."}
	}
	a := asked{Question: review.Question{Photo: file.Photo(), Person: id.Person}, file: file}
	portraits, err := s.Catalog.Portraits(ctx, collection, a.Identity())
	if len(portraits) > 0 {
		a.portrait = picture{portraits[0].Image, smallSide}
	}
	return a, err
}

func (a asked) photo() picture { return picture{a.Image, largeSide} }

// fingerprint changes with anything that would give an answer another meaning.
func (a asked) fingerprint() string {
	box := -1
	if made := a.Link(); made != nil {
		box = made.Box
	}
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, a.Image, a.Identity(), a.Boxes, box)))
}

// boxOrder lists a photo's boxes from left to right, which is how a reviewer's pages number them.
func boxOrder(p review.Photo) []int {
	return geom.Order(p.Boxes, func(box geom.Box) float64 { return box.X1 + box.X2 })
}

func describeAnswer(q review.Question, answer review.Answer) string {
	made := q.Link()
	switch {
	case answer == review.Wrong:
		return "no"
	case answer == review.NotPictured:
		return "not pictured"
	case made != nil && answer == review.Answer(made.Box):
		return "yes"
	default:
		return fmt.Sprint("box ", 1+slices.Index(boxOrder(q.Photo), int(answer)))
	}
}

func questionID(r *request) catalog.QuestionID {
	return catalog.QuestionID{FileID: number(r.PathValue("file")), Person: int(number(r.PathValue("person")))}
}

// A boxButton answers with a box. The first nine have keys.
type boxButton struct{ Box, Number int }

func (s site) question(r *request) error {
	reviewer, t, id := s.Gate.reviewer(r.Request), readTrail(r), questionID(r)
	a, err := s.loadQuestion(r.Context(), r.collection.ID, id)
	if err != nil {
		return err
	}
	if reviewer == "" {
		return r.redirect(r.base() + "/review")
	}
	reviews, err := s.reviewsOf(r, a.file)
	if err != nil {
		return err
	}
	queue, err := s.queue(r, reviewer, t)
	if err != nil {
		return err
	}

	page := s.reviewFields(r, t)
	numbered := newMarks()
	numbered.people[a.Person] = mark{Class: linkedMark(0).Class}
	var buttons []boxButton
	for n, box := range boxOrder(a.Photo) {
		numbered.boxes[box] = mark{"choice", n + 1}
		buttons = append(buttons, boxButton{box, n + 1})
	}
	if made := a.Link(); made != nil {
		numbered.boxes[made.Box] = mark{linkedMark(0).Class, numbered.boxes[made.Box].Number}
		box := a.Boxes[made.Box].Pixels(a.file.Width, a.file.Height)
		page["Link"], page["Box"], page["Crop"] = made, box, box.Inset(-min(box.Dx(), box.Dy())/10)
	}
	if answer, given := reviews.Answers(a.Question)[reviewer]; given {
		page["Answered"] = describeAnswer(a.Question, answer)
	}
	page["Person"] = personLink{a.People[a.Person].Name, personAddress(r, a.Identity())}
	page["Figure"], page["Portrait"] = fileFigure(r.base(), a.file, largeSide, numbered), a.portrait.address()
	page["Action"], page["Shown"], page["Buttons"] = r.URL.RequestURI(), a.fingerprint(), buttons
	go s.prepareNext(r.Context(), queue, t.cursor, id)
	return r.show("question", page)
}

// answer takes the form of a question's page, and goes on to the next question.
func (s site) answer(r *request) error {
	t, id, given := readTrail(r), questionID(r), r.PostFormValue("answer")
	reviewer, err := s.Gate.signer(r.Request)
	if err != nil {
		return err
	}
	a, err := s.loadQuestion(r.Context(), r.collection.ID, id)
	if err != nil {
		return err
	}
	queue, err := s.queue(r, reviewer, t)
	if err != nil {
		return err
	}
	if given == "undo" {
		if err := queue.Withdraw(r.Context(), id.FileID, a.Question, false); err != nil {
			return err
		}
		return r.redirect(r.URL.RequestURI())
	}
	if r.PostFormValue("shown") != a.fingerprint() {
		return refusal{http.StatusConflict, "The photo was linked again after it was shown, so nothing was saved."}
	}
	if err := record(r.Context(), queue, a, given); err != nil {
		return err
	}

	t.previous = id
	// The next page shows the name that this browser has now, and so must have a question for that reviewer.
	queue.Reviewer = cmp.Or(s.Gate.reviewer(r.Request), reviewer)
	address, _, err := advance(r, queue, t)
	if err != nil {
		return err
	}
	return r.redirect(cmp.Or(address, r.base()+"/review"+t.query()))
}

func record(ctx context.Context, queue curate.Queue, a asked, given string) error {
	box, err := strconv.Atoi(given)
	answer := review.Answer(box)
	switch {
	case given == "skip":
		return queue.Withdraw(ctx, a.file.ID, a.Question, true)
	case given == "yes" && a.Link() != nil:
		answer = review.Answer(a.Link().Box)
	case given == "no":
		answer = review.Wrong
	case given == "absent":
		answer = review.NotPictured
	case err != nil || box < 0:
		return errMalformed
	}
	if !a.Allows(answer) {
		return errMalformed
	}
	return queue.Answer(ctx, a.Question, answer)
}
