package wikimedia

import (
	"context"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

var (
	pageAddress = regexp.MustCompile(`^https?://[^/]+/(?:wiki|entity)/([^?#]+)`)
	typedPrefix = regexp.MustCompile(`(?i)^\[*:?category\s*:\s*|\]+$`)
	typedItem   = regexp.MustCompile(`^(?i:wd:)?[Qq](\d+)$`)
)

// ParseSeed reads a name, a category, an item's id or the address of either, as people type them. It gives an id
// or a category's title.
func ParseSeed(typed string) string {
	typed = strings.TrimSpace(typed)
	if match := pageAddress.FindStringSubmatch(typed); match != nil {
		if title, err := url.PathUnescape(match[1]); err == nil {
			typed = title
		}
	}
	if match := typedItem.FindStringSubmatch(typed); match != nil {
		return "Q" + match[1]
	}
	title := typedPrefix.ReplaceAllString(strings.ReplaceAll(typed, "_", " "), "")
	isGap := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return norm.NFC.String(strings.Join(strings.FieldsFunc(strings.ToValidUTF8(title, " "), isGap), " "))
}

// A Start is where a seed leads. Without a person, the category is a list of people or of loose files.
type Start struct {
	Category Category
	Person   *Person
	// namesake means that Wikidata gives the person a category that is about someone else.
	namesake bool
}

// Problem says why a category that exists is not worth crawling. It names nobody, and is empty if all is well.
func (s Start) Problem() string {
	switch {
	case s.namesake:
		return "its category on Commons is a namesake's"
	case s.Category.Ambiguous:
		return "several people or things have that name; give the person's Q-id"
	case s.Category.Empty():
		return "its category is empty"
	default:
		return ""
	}
}

// Note tells a user where a seed led, unless it could have led nowhere else: a name may be a namesake's.
func (s Start) Note(seed string) string {
	switch {
	case s.Problem() != "":
		return "was skipped: " + s.Problem()
	case entityID.MatchString(seed) || seed == Everyone:
		return ""
	case s.Person == nil:
		return "is no one person's category, so it is read as a list of people"
	case s.Person.Description == "":
		return "is " + s.Person.ID
	default:
		return "is " + s.Person.ID + ", " + strconv.Quote(s.Person.Description)
	}
}

// Resolve finds where seeds from [ParseSeed] lead. One that leads nowhere has no person, and no existing category.
func (c *Client) Resolve(ctx context.Context, seeds []string) ([]Start, error) {
	people, err := c.People(ctx, seeds)
	if err != nil {
		return nil, err
	}
	starts, titles := make([]Start, len(seeds)), make([]string, len(seeds))
	for i, seed := range seeds {
		starts[i].Person = people[seed]
		if starts[i].Person != nil {
			titles[i] = starts[i].Person.Category
		} else if !entityID.MatchString(seed) {
			titles[i] = seed
		}
	}
	categories, err := c.Categories(ctx, titles)
	if err != nil {
		return nil, err
	}
	// Titles are case-sensitive, and typists are not.
	var retried []int
	var recased []string
	for i, category := range categories {
		if title := cases.Title(language.English).String(titles[i]); !category.Exists && title != titles[i] {
			retried, recased = append(retried, i), append(recased, title)
		}
	}
	second, err := c.Categories(ctx, recased)
	if err != nil {
		return nil, err
	}
	for at, i := range retried {
		categories[i] = second[at]
	}

	subjects, err := c.Subjects(ctx, categories)
	for i := range subjects {
		starts[i].Category = categories[i]
		if starts[i].Person == nil {
			starts[i].Person = subjects[i]
		}
		starts[i].namesake = subjects[i] != nil && subjects[i].ID != starts[i].Person.ID
	}
	return starts, err
}
