package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/link"
	"waldo/internal/store/catalog"
)

// Links are reviewed in this order. The last round has every file, and so takes in those of no version.
var rounds = []string{dataset.Test, dataset.Validation, ""}

// A task is a link that awaits a verdict, and its place in the order.
type task struct {
	File  catalog.File
	Link  link.Link
	Round int
}

// nextTask looks from a place on, and stops after a while so that the page can say where it has got to.
func (s site) nextTask(r *request, reviewer string, round int, after int64) (next *task, onward string, err error) {
	const batch, mostBatches = 100, 10
	version, err := s.newest(r)
	for looked := 0; err == nil && round < len(rounds); looked++ {
		if looked == mostBatches {
			return nil, fmt.Sprintf("%s/review?round=%d&after=%d", r.base(), round, after), nil
		}
		filter := catalog.Filter{
			Version: version.ID, Split: rounds[round], Unconfirmed: true, Linked: new(true), After: after,
		}
		var files []catalog.File
		if files, err = s.Catalog.Browse(r.Context(), r.collection.ID, filter, batch); len(files) == 0 {
			round, after = round+1, 0
			continue
		}
		if next, err = s.firstAwaiting(r, reviewer, files); next != nil {
			next.Round = round
			break
		}
		after = files[len(files)-1].ID
	}
	return next, "", err
}

func (s site) firstAwaiting(r *request, reviewer string, files []catalog.File) (*task, error) {
	images := make([]string, len(files))
	for i, file := range files {
		images[i] = file.Image
	}
	reviews, err := s.Catalog.Reviews(r.Context(), r.collection.ID, images)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		for _, l := range file.Links {
			if reviews.Of(file.Claim(l)).Awaits(reviewer) {
				return &task{File: file, Link: l}, nil
			}
		}
	}
	return nil, nil
}

func (s site) review(r *request) error {
	tally, err := s.Catalog.ReviewTally(r.Context(), r.collection.ID)
	if err != nil {
		return err
	}
	reviewer, query := s.gate.reviewer(r.Request), r.URL.Query()
	page := fields{"Tally": tally, "Reviewer": reviewer, "MayRename": len(s.gate) == 0}
	if reviewer == "" {
		return r.show("review", page)
	}
	next, onward, err := s.nextTask(r, reviewer, int(max(number(query.Get("round")), 0)), number(query.Get("after")))
	if err != nil {
		return err
	}
	if page["Onward"] = onward; next == nil {
		return r.show("review", page)
	}
	file, claim := next.File, next.File.Claim(next.Link)
	portraits, err := s.Catalog.Portraits(r.Context(), r.collection.ID, claim.Identity)
	if err != nil {
		return err
	}
	if len(portraits) > 0 && portraits[0].Image != "" {
		page["Portrait"] = "/" + portraits[0].Image
	}
	encoded, err := json.Marshal(claim)
	if err != nil {
		return err
	}
	file.Links = []link.Link{next.Link}
	box := claim.Box.Pixels(file.Width, file.Height)
	page["Task"], page["Figure"] = next, fileFigure(r.base(), file)
	page["Claim"], page["Name"] = string(encoded), file.People[next.Link.Person].Name
	page["Crop"] = box.Inset(-min(box.Dx(), box.Dy()) / 10)
	return r.show("review", page)
}

// verdict takes the claim from the form, since the file may have been relinked since it was shown.
func (s site) verdict(r *request) error {
	var claim review.Claim
	reviewer, answer := s.gate.reviewer(r.Request), r.PostFormValue("answer")
	if json.Unmarshal([]byte(r.PostFormValue("claim")), &claim) != nil || reviewer == "" ||
		answer != "yes" && answer != "no" {
		return errBadRequest
	}
	file, err := s.Catalog.File(r.Context(), r.collection.ID, number(r.PostFormValue("file")), 0)
	if err != nil {
		return err
	}
	if file.Image != claim.Image || !slices.Contains(file.Identities(), claim.Identity) {
		return fmt.Errorf("%w: the file has changed since it was shown", errBadRequest)
	}
	if err := s.Catalog.AddVerdict(r.Context(), r.collection.ID, claim, reviewer, answer == "yes"); err != nil {
		return err
	}
	next := fmt.Sprintf("%s/review?round=%d&after=%d", r.base(), number(r.PostFormValue("round")), file.ID-1)
	http.Redirect(r.w, r.Request, next, http.StatusSeeOther)
	return nil
}

// signIn takes a reviewer's word for who they are. With tokens, the name that it sets is never read.
func (s site) signIn(r *request) error {
	name := ReviewerName(r.PostFormValue("name"))
	if len(name) > 100 || strings.ContainsFunc(name, unicode.IsControl) {
		return errBadRequest
	}
	setCookie(r.w, nameCookie, name)
	http.Redirect(r.w, r.Request, r.base()+"/review", http.StatusSeeOther)
	return nil
}

// ReviewerName keeps one person from counting as two by how they type their name.
func ReviewerName(typed string) string {
	return strings.ToLower(strings.Join(strings.Fields(typed), " "))
}
