package caption

import (
	"regexp"
	"slices"
	"strings"
)

// A name is the folded words of a personal name, without titles.
type name struct {
	words  []string
	suffix string
}

var qualifier = regexp.MustCompile(`\s*\(.*\)$`)

func parseName(text string) name { return nameOf(givenNameFirst(qualifier.ReplaceAllString(text, ""))) }

// givenNameFirst gives a name's words, and turns "King, Martin Luther, Jr." round.
func givenNameFirst(text string) []string {
	before, after, _ := strings.Cut(text, ",")
	surname, rest := Words(before), Words(after)
	given := slices.DeleteFunc(slices.Clone(rest), func(word string) bool { return suffixes[word] })
	// What follows the comma of "Charles, Prince of Wales" is no given name.
	describes := func(word string) bool { return word == "of" || word == "the" || word[0] <= '9' || titles[word] }
	if len(given) == 0 || slices.ContainsFunc(given, describes) {
		return append(surname, rest...)
	}
	suffix := slices.DeleteFunc(rest, func(word string) bool { return !suffixes[word] })
	return slices.Concat(given, surname, suffix)
}

func nameOf(words []string) name {
	var n name
	if last := len(words) - 1; last > 0 && suffixes[words[last]] {
		n.suffix, words = words[last], words[:last]
	}
	// "Duke Ellington" keeps his; "Queen Elizabeth II" and "Sir Paul McCartney" do not.
	for len(words) > 1 && titles[words[0]] && (len(words) > 2 || n.suffix != "") {
		words = words[1:]
	}
	n.words = words
	return n
}

// full reports whether the name is more than a surname or a given name alone.
func (n name) full() bool {
	return n.suffix != "" && len(n.words) > 0 || len(n.words) > 1 && !particles[n.words[0]] || len(n.words) > 3
}

func (n name) surname() string { return n.words[len(n.words)-1] }

func (n name) equal(other name) bool {
	return n.suffix == other.suffix && slices.Equal(n.words, other.words)
}

// fits reports whether two full names can be one person's.
func (n name) fits(other name) bool {
	if n.suffix != other.suffix && n.suffix != "" && other.suffix != "" {
		return false
	}
	short, long := n.words, other.words
	if len(short) > len(long) {
		short, long = long, short
	}
	if len(short) == 1 {
		return len(long) == 1 && short[0] == long[0]
	}
	if endsWith(long, short) {
		return true
	}
	if n.surname() != other.surname() || !sameGivenName(short[0], long[0]) {
		return false
	}
	// Middle names may be left out, but those given must agree: "George W." is not "George H. W.".
	middle := short[1 : len(short)-1]
	return len(middle) == 0 || slices.EqualFunc(middle, long[1:len(long)-1], sameGivenName)
}

// shortens reports whether the name is the surname or the given name of a full one.
func (n name) shortens(full name) bool {
	return endsWith(full.words, n.words) ||
		len(n.words) == 1 && len(n.words[0]) > 1 && sameGivenName(n.words[0], full.words[0])
}

func endsWith(words, end []string) bool {
	return len(end) <= len(words) && slices.Equal(words[len(words)-len(end):], end)
}

func sameGivenName(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	// An initial or a clipping ("Chris") starts the name; an ending of a letter or two makes another ("Daniela").
	if a == b || strings.HasPrefix(b, a) && (len(a) == 1 || len(b)-len(a) > 2) {
		return true
	}
	return slices.ContainsFunc(givenNameLines[b], func(line []string) bool {
		return slices.Contains(line, a) || len(a) == 1 && line[0][0] == a[0]
	})
}

// fitsAny reports whether a full name can be that of the person who has some forms. An alias with no middle name fits
// any, so the main form can overrule it: "George W. Bush" is not "George H. W. Bush", alias "George Bush".
func (n name) fitsAny(forms []name) bool {
	main := forms[0]
	overruled := len(main.words) > 1 && !n.fits(main) && n.fits(main.withoutMiddle())
	return slices.ContainsFunc(forms, func(form name) bool {
		bare := len(form.words) == 2 && form.suffix == ""
		return n.equal(form) || n.fits(form) && (!bare || !overruled)
	})
}

// withoutMiddle is the given name and the surname of a name that has both.
func (n name) withoutMiddle() name { return name{words: []string{n.words[0], n.surname()}} }

// An identity is a known person, with every form of their name. The first form is the main one.
type identity struct {
	Known
	forms []name
	// titled are aliases such as "President Obama". They tell who is meant, and the title stays outside the mask.
	titled []name
}

type identities []*identity

func newIdentities(known []Known) identities {
	var all identities
	for _, person := range known {
		id := &identity{Known: person}
		for _, text := range append([]string{person.Name}, person.Aliases...) {
			form := parseName(text)
			switch {
			case len(form.words) == 2 && titles[form.words[0]] && len(id.forms) > 0 &&
				form.surname() == id.forms[0].surname():
				id.titled = append(id.titled, form)
			case len(id.forms) > 0 && onlyTitles(form):
			case len(form.words) > 0:
				id.forms = append(id.forms, form)
			}
		}
		if len(id.forms) > 0 {
			all = append(all, id)
		}
	}
	return all
}

func onlyTitles(n name) bool {
	return !slices.ContainsFunc(n.words, func(word string) bool { return !titles[word] })
}

func (all identities) matching(test func(form name) bool) identities {
	return filter(all, func(id *identity) bool { return slices.ContainsFunc(id.forms, test) })
}

// resolve finds who a name is, given the word before it. It gives nil rather than guess between two.
func (all identities) resolve(before string, n name) *identity {
	withTitle := name{words: append([]string{before}, n.words...)}
	titled := filter(all, func(id *identity) bool { return slices.ContainsFunc(id.titled, withTitle.equal) })
	if len(titled) == 1 {
		return titled[0]
	}
	candidates := all.matching(func(form name) bool { return endsWith(form.words, n.words) })
	if n.full() {
		candidates = all.matching(n.equal)
		if len(candidates) == 0 {
			candidates = filter(all, func(id *identity) bool { return n.fitsAny(id.forms) })
		}
	}
	if len(candidates) != 1 {
		return nil
	}
	return candidates[0]
}

// Surnames lists the words by which a caption can name a person: one of them must be in it.
func Surnames(person Known) []string {
	var surnames []string
	for _, id := range newIdentities([]Known{person}) {
		for _, form := range id.forms {
			surnames = append(surnames, form.surname())
		}
	}
	slices.Sort(surnames)
	return slices.Compact(surnames)
}
