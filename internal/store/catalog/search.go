package catalog

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"waldo/internal/dataset"
	"waldo/internal/link"
)

// The outcomes of a file, besides the reasons for dropping one.
const (
	OutcomeKept   = "kept"
	OutcomeFailed = "failed"
	AnyOutcome    = "all"
)

// A Filter picks files to look at. Its zero value picks the kept ones.
type Filter struct {
	Outcome string
	Words   string // each must be in the file's name, its caption or a person's name
	Version int64  // the version whose splits are meant
	Split   string
	// Unconfirmed adds to a split the files that it lacks only for want of verdicts.
	Unconfirmed  bool
	Identities   []string // one of these is named
	Linked       *bool    // only files with a link, or only those without
	Why          link.Why // someone has no link for this reason
	Below        float64  // a link is less probable than this
	AtLeast      float64  // every link is at least this probable
	Verdict      ReviewState
	Contradicted bool // a link goes against a stated position
}

// A ReviewState is what reviewers have said of a photo.
type ReviewState string

// The states. A photo with several people can be in several.
const (
	Unreviewed   ReviewState = "unreviewed"
	AnsweredOnce ReviewState = "answered once"
	Confirmed    ReviewState = "confirmed"
	Rejected     ReviewState = "rejected"
	Disputed     ReviewState = "disputed"
)

// ReviewStates lists them all.
var ReviewStates = []ReviewState{Unreviewed, AnsweredOnce, Confirmed, Rejected, Disputed}

// answerRows has a row for each reviewer's answer about a person: the claim that they accepted, or zero.
const answerRows = `(
	SELECT image, identity, reviewer, coalesce(max(id) FILTER (WHERE accepted), 0) AS answer,
		bool_and(accepted OR proposed) AS upholds, max(given_at) AS given_at
	FROM claims JOIN verdicts ON claim_id = id WHERE collection_id = @collection GROUP BY 1, 2, 3) answers`

const imagesWhere = `image IN (SELECT image FROM ` + answerRows + ` GROUP BY image, identity HAVING `

var reviewConditions = map[ReviewState]string{
	Unreviewed:   `NOT ` + imagesWhere + `true)`,
	AnsweredOnce: imagesWhere + `count(*) = 1)`,
	Confirmed:    imagesWhere + `count(*) > 1 AND count(DISTINCT answer) = 1 AND min(answer) > 0)`,
	Rejected:     imagesWhere + `NOT bool_and(upholds))`,
	Disputed:     imagesWhere + `count(DISTINCT answer) > 1)`,
}

// sql is the part of a query, from FROM on, that picks a filter's rows of the index.
func (f Filter) sql(collection int64) (string, pgx.NamedArgs) {
	arguments := pgx.NamedArgs{
		"collection": collection, "outcome": cmp.Or(f.Outcome, OutcomeKept), "version": f.Version, "split": f.Split,
		"identities": f.Identities, "linked": f.Linked, "why": string(f.Why), "below": f.Below, "least": f.AtLeast,
	}
	conditions := []string{`collection_id = @collection`}
	add := func(wanted bool, condition string) {
		if wanted {
			conditions = append(conditions, condition)
		}
	}
	inSplit := `SELECT file_id FROM members WHERE version_id = @version AND split = @split`
	if f.Unconfirmed {
		inSplit += ` UNION ALL SELECT file_id FROM left_out
			WHERE version_id = @version AND split = @split AND reason = '` + dataset.Unconfirmed + `'`
	}
	add(f.Outcome != AnyOutcome, `outcome = @outcome`)
	add(f.Split != "", `file_id IN (`+inSplit+`)`)
	add(f.Identities != nil, `(named && @identities OR linked && @identities)`)
	add(f.Linked != nil, `(least_sure IS NOT NULL) = @linked`)
	add(f.Why != "", `@why = ANY(whys)`)
	add(f.Below > 0, `least_sure < @below`)
	add(f.AtLeast > 0, `least_sure >= @least`)
	add(f.Contradicted, `contradicted`)
	add(f.Verdict != "", cmp.Or(reviewConditions[f.Verdict], `false`))
	for i, word := range strings.Fields(f.Words) {
		arguments[fmt.Sprint("word", i)] = word
		add(true, fmt.Sprintf(`words LIKE search_pattern(@word%d)`, i))
	}
	return ` FROM file_index WHERE ` + strings.Join(conditions, ` AND `), arguments
}

// A Range is the first files after an id, or if Before is set, the last ones before that.
type Range struct {
	After, Before int64
	Limit         int
}

// Browse gives some of the files that a filter picks, by id.
func (c *Catalog) Browse(ctx context.Context, collection int64, filter Filter, within Range) ([]File, error) {
	picked, arguments := filter.sql(collection)
	arguments["after"], arguments["before"], arguments["limit"] = within.After, within.Before, within.Limit
	order := ` AND file_id > @after ORDER BY file_id`
	if within.Before > 0 {
		order = ` AND file_id < @before ORDER BY file_id DESC`
	}
	return all[File](ctx, c, `
		SELECT `+shownFields+` FROM files f WHERE id = ANY(ARRAY(SELECT file_id`+picked+order+` LIMIT @limit))
		ORDER BY id`, arguments)
}

// Matches counts the files that a filter picks.
type Matches struct {
	All     int
	Earlier int // than a given id
}

// Count counts the files that a filter picks.
func (c *Catalog) Count(ctx context.Context, collection int64, filter Filter, id int64) (Matches, error) {
	picked, arguments := filter.sql(collection)
	arguments["id"] = id
	const counts = `SELECT count(*) AS all, count(*) FILTER (WHERE file_id < @id) AS earlier`
	return one[Matches](ctx, c, counts+picked, arguments)
}

// A NamedPerson is one of a collection's known people.
type NamedPerson struct{ Identity, Name string }

// SearchPeople gives the first known people whose names contain a text, or who have it as their identity.
func (c *Catalog) SearchPeople(ctx context.Context, collection int64, text string, limit int) ([]NamedPerson, error) {
	return all[NamedPerson](ctx, c, `
		SELECT identity, name FROM people
		WHERE collection_id = $1 AND (search_name LIKE search_pattern($2) OR identity = $2)
		ORDER BY search_name <> search_form($2), name, identity LIMIT $3`, collection, text, limit)
}

// IdentitiesCalled gives the known people who have a text as their whole name or identity.
func (c *Catalog) IdentitiesCalled(ctx context.Context, collection int64, name string) ([]string, error) {
	return column[string](ctx, c, `
		SELECT identity FROM people WHERE collection_id = $1 AND (search_name = search_form($2) OR identity = $2)`,
		collection, name)
}

// CountLinksOf counts an identity's face links in a collection's kept files.
func (c *Catalog) CountLinksOf(ctx context.Context, collection int64, identity string) (count int, err error) {
	err = c.db.QueryRow(ctx, `
		SELECT count(*) FROM file_index WHERE collection_id = $1 AND outcome = 'kept' AND $2 = ANY(linked)`,
		collection, identity).Scan(&count)
	return count, err
}

// FinishedRunNames lists every collection's trained models, as NAME/RUN.
func (c *Catalog) FinishedRunNames(ctx context.Context) ([]string, error) {
	return column[string](ctx, c, `
		SELECT c.name || '/' || r.name FROM runs r JOIN collections c ON c.id = r.collection_id
		WHERE finished_at IS NOT NULL ORDER BY c.name, r.id`)
}
