package web

import (
	"fmt"
	"slices"
	"strings"

	"waldo/internal/caption"
	"waldo/internal/curate/review"
	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/link"
	"waldo/internal/store/catalog"
)

const galleryPage = 24

func (s site) gallery(r *request) error {
	version, err := s.newest(r)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	if strings.ContainsRune(query.Get("show")+query.Get("split")+query.Get("person"), 0) {
		return errBadRequest
	}
	filter := catalog.Filter{
		Version: version.ID,
		Split:   query.Get("split"),
		Person:  strings.TrimSpace(query.Get("person")),
		After:   number(query.Get("after")),
	}
	switch show := query.Get("show"); show {
	case "linked", "unlinked":
		filter.Linked = new(show == "linked")
	case "failed":
		filter.Failed = true
	default:
		filter.Dropped = drop.Reason(show)
	}
	files, err := s.Catalog.Browse(r.Context(), r.collection.ID, filter, galleryPage+1)
	if err != nil {
		return err
	}
	page := fields{"Show": query.Get("show"), "Filter": filter, "Reasons": drop.Explanations, "Splits": dataset.Splits}
	if len(files) > galleryPage {
		files = files[:galleryPage]
		query.Set("after", fmt.Sprint(files[galleryPage-1].ID))
		page["Next"] = r.base() + "/gallery?" + query.Encode()
	}
	figures := make([]figure, len(files))
	for i, file := range files {
		figures[i] = fileFigure(r.base(), file)
	}
	page["Figures"] = figures
	return r.show("gallery", page)
}

type explainedPerson struct{ Name, Class, Outcome string }

func (s site) file(r *request) error {
	version, err := s.newest(r)
	if err != nil {
		return err
	}
	file, err := s.Catalog.File(r.Context(), r.collection.ID, number(r.PathValue("file")), version.ID)
	if err != nil {
		return err
	}
	reviews, err := s.Catalog.Reviews(r.Context(), r.collection.ID, []string{file.Image})
	if err != nil {
		return err
	}
	var people []explainedPerson
	for i, person := range file.People {
		explained := explainedPerson{person.Name, "named", whyUnlinked(file, i)}
		if at := slices.IndexFunc(file.Links, func(l link.Link) bool { return l.Person == i }); at >= 0 {
			explained.Class = colour(i)
			explained.Outcome = howLinked(file.Links[at], reviews.Of(file.Claim(file.Links[at])))
		}
		people = append(people, explained)
	}
	return r.show("file", fields{
		"File": file, "Figure": fileFigure(r.base(), file), "People": people, "Outcome": outcome(file, version),
		"Description": caption.PlainText(file.Description),
	})
}

func outcome(file catalog.File, version catalog.Version) string {
	for _, e := range drop.Explanations {
		if e.Reason == file.Dropped {
			return fmt.Sprintf("Dropped at the %s stage: %s.", e.Stage, e.Meaning)
		}
	}
	switch {
	case file.Failure != "":
		return "Set aside after a failure: " + file.Failure
	case file.Stage != catalog.Annotated:
		return "Waiting: it has been " + string(file.Stage) + "."
	case file.Split != nil:
		return fmt.Sprintf(
			"Kept: the caption names someone and the photo shows someone. It is in the %s split of %s.",
			*file.Split,
			version,
		)
	default:
		return "Kept: the caption names someone and the photo shows someone. It is in no split of the newest version."
	}
}

func howLinked(l link.Link, verdicts review.Verdicts) string {
	text := fmt.Sprintf("Linked at a distance of %.2f, ahead of the next-best reading by %.2f.", l.Distance, l.Margin)
	switch {
	case verdicts.Rejected():
		return text + " A reviewer rejected it, so no later version has it."
	case verdicts.Confirmed():
		return text + " Two reviewers confirmed it."
	default:
		return text
	}
}

func whyUnlinked(file catalog.File, person int) string {
	_, why := file.Outcome(person, nil)
	return "Not linked: " + why.Meaning() + "."
}
