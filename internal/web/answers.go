package web

import (
	"fmt"
	"maps"
	"slices"

	"waldo/internal/curate/review"
	"waldo/internal/store/catalog"
)

const answersPage = 50

// An answerRow is a question, and some of its answers.
type answerRow struct {
	Name, File, Address string
	Answers             []string
}

// answers shows everyone's progress, and either the visitor's own answers or the disagreements.
func (s site) answers(r *request) error {
	ctx, reviewer := r.Context(), s.Gate.reviewer(r.Request)
	tally, err := s.Catalog.ReviewTally(ctx, r.collection.ID)
	if err != nil {
		return err
	}
	reviewers, err := s.Catalog.Reviewers(ctx, r.collection.ID)
	if err != nil {
		return err
	}
	list, offset := r.query("list"), int(min(number(r.query("from")), 1<<30))
	disputed := list == "disagreements"
	var subjects []review.Claim
	if disputed {
		subjects, err = s.Catalog.Disagreements(ctx, r.collection.ID, offset, answersPage+1)
	} else {
		list = "own"
		subjects, err = s.Catalog.AnsweredBy(ctx, r.collection.ID, reviewer, offset, answersPage+1)
	}
	if err != nil {
		return err
	}
	var pages results
	if offset > 0 {
		pages.Previous = fmt.Sprintf("?list=%s&from=%d", list, max(offset-answersPage, 0))
	}
	if len(subjects) > answersPage {
		subjects, pages.Next = subjects[:answersPage], fmt.Sprintf("?list=%s&from=%d", list, offset+answersPage)
	}

	// Showing others' answers beside one's own would sway the questions that are still open.
	describe := func(q review.Question, answers map[string]review.Answer) []string {
		if disputed {
			return describeDisagreement(q, answers)
		}
		if answer, given := answers[reviewer]; given {
			return []string{describeAnswer(q, answer)}
		}
		return nil
	}
	rows, err := s.answerRows(r, subjects, describe)
	if err != nil {
		return err
	}
	page := s.reviewFields(r, trail{})
	page["Tally"], page["Reviewers"], page["List"], page["Rows"], page["Pages"] = tally, reviewers, list, rows, pages
	return r.show("answers", page)
}

// describeDisagreement gives nothing if the answers differed only about a link that is gone.
func describeDisagreement(q review.Question, answers map[string]review.Answer) (said []string) {
	if len(slices.Compact(slices.Sorted(maps.Values(answers)))) < 2 {
		return nil
	}
	for _, reviewer := range slices.Sorted(maps.Keys(answers)) {
		said = append(said, reviewer+": "+describeAnswer(q, answers[reviewer]))
	}
	return said
}

// answerRows finds the questions that some claims are about, and leaves out those with nothing to describe.
func (s site) answerRows(
	r *request, subjects []review.Claim, describe func(review.Question, map[string]review.Answer) []string,
) (rows []answerRow, err error) {
	images := make([]string, len(subjects))
	for i, subject := range subjects {
		images[i] = subject.Image
	}
	files, err := s.Catalog.KeptFilesOf(r.Context(), r.collection.ID, images)
	if err != nil {
		return nil, err
	}
	reviews, err := s.reviewsOf(r, files...)
	if err != nil {
		return nil, err
	}
	for _, subject := range subjects {
		at := slices.IndexFunc(files, func(file catalog.File) bool { return file.Image == subject.Image })
		if at < 0 {
			continue
		}
		file := files[at]
		for i, person := range file.People {
			q := review.Question{Photo: file.Photo(), Person: i}
			if said := describe(q, reviews.Answers(q)); q.Concerns(subject) && said != nil {
				address := questionAddress(r, catalog.QuestionID{FileID: file.ID, Person: i})
				rows = append(rows, answerRow{person.Name, file.Name, address, said})
			}
		}
	}
	return rows, nil
}
