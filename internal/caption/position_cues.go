package caption

import (
	"cmp"
	"regexp"
	"slices"
)

// A cue is tokens first to last, which state a position or the direction of a list.
type cue struct {
	first, last int
	Position
	lean int  // of "centre left", -1; of "centre right", 1
	from Side // the side at which a list starts
	// A relative cue, such as "to the left of" or "on her right", has a side of someone else and not of the photo.
	relative bool
	anchor   int // the token of that other person, or nobody for a pronoun
}

// Every cue has one of these words.
var positionWords = set(`left right center middle leftmost rightmost l r c ltr rtl fltr l2r lhs rhs front back rear row
	foreground background top bottom upper lower seated sitting kneeling crouching standing`)

// A cue may have these too.
var positionFillers = set(`on at to in the from far farthest furthest extreme very most outer hand side end edge last
	pictured shown seen starting beginning reading going moving running order viewer viewers our your screen camera
	through thru toward towards immediate immediately just`)

var ordinals = map[string]int{
	"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7, "eighth": 8, "ninth": 9,
	"tenth": 10,
}

var (
	numberedOrdinal = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th|d)$`)
	// News agencies write "(2L)" for second from the left.
	agencyRank          = regexp.MustCompile(`^(\d)([lr])$`)
	strandedPunctuation = regexp.MustCompile(`[(\[][ ,.;:]*[)\]]|,\s+,`)
)

func ordinal(word string) int {
	if match := numberedOrdinal.FindStringSubmatch(word); match != nil {
		return atoi(match[1])
	}
	return ordinals[word]
}

func (t token) isPositionWord() bool {
	return positionWords[t.folded] || agencyRank.MatchString(t.folded)
}

func (t token) mayBeInCue() bool {
	return t.isPositionWord() || positionFillers[t.folded] || ordinal(t.folded) > 0
}

// cues finds the phrases that state positions, in order.
func (text tokens) cues() []cue {
	var cues []cue
	hasParties := text.namesDemocrat()
	hasRight := slices.ContainsFunc(text, func(t token) bool { return t.is("right") })
	for i := 0; i < len(text); i++ {
		if !text[i].mayBeInCue() {
			continue
		}
		first, last := i, text.endOfRun(i)
		i = last
		c, ok := text.parseCue(first, last)
		// "(R)" may be a party, and "[NAME] left." a verb.
		party := hasParties && c.first == c.last && text[c.first].is("r")
		verb := !hasRight && c.first == c.last && text[c.first].is("left") && text.at(c.first-1).isName()
		if !ok || party || verb || !text.statesPosition(c) {
			continue
		}
		if n := len(cues); n > 0 && text.continues(cues[n-1], c) {
			cues[n-1].absorb(c)
		} else {
			cues = append(cues, c)
		}
	}
	return cues
}

func (text tokens) namesDemocrat() bool {
	for i, t := range text {
		if t.text == "D" && text.at(i-1).is("(") && text.at(i+1).is(") -") {
			return true
		}
	}
	return false
}

// endOfRun is the last token of the run of cue words that starts at first.
func (text tokens) endOfRun(first int) int {
	last := first
	for {
		this, next, after := text[last], text.at(last+1), text.at(last+2)
		joined := next.is("-") && (text.touches(last) || this.is("l r left right") && after.is("l r left right")) ||
			next.is("> /") || next.is(".") && this.is("l r") && after.is("to l r") ||
			next.is("'s") && this.is("viewer") || next.is("of") && this.is("left right") && after.is("center")
		switch {
		case next.mayBeInCue():
			last++
		case joined && after.mayBeInCue():
			last += 2
		default:
			return last
		}
	}
}

// parseCue reads a run of cue words; ok is false if none of them is a position.
func (text tokens) parseCue(first, last int) (c cue, ok bool) {
	for last >= first && !text[last].isPositionWord() && !text[last].is("most hand side end edge") {
		last--
	}
	c = cue{first: first, last: last, anchor: nobody}
	var sides []Side
	rank, far, from, centre := 0, false, false, false
	for i := first; i <= last; i++ {
		t, isRow := text[i], text.at(i+1).is("row") && i < last
		name := t.folded
		if match := agencyRank.FindStringSubmatch(name); match != nil {
			rank, name = atoi(match[1]), match[2]
		}
		switch name {
		case "left", "l", "lhs", "leftmost":
			sides, far = append(sides, Left), far || name == "leftmost"
		case "right", "r", "rhs", "rightmost":
			sides, far = append(sides, Right), far || name == "rightmost"
		case "ltr", "fltr", "l2r":
			sides = append(sides, Left, Right)
		case "rtl":
			sides = append(sides, Right, Left)
		case "center", "middle", "c":
			if isRow {
				c.Row = Middle
			}
			centre = centre || !isRow
		case "far", "farthest", "furthest", "extreme", "very", "most", "outer", "end", "edge", "last":
			far = !isRow
			if isRow {
				c.Row = Back
			}
		case "from", "starting", "beginning":
			from = true
		case "front", "foreground":
			c.Row = Front
		case "back", "rear", "background":
			c.Row = Back
		case "top", "upper":
			c.Level = Top
		case "bottom", "lower":
			c.Level = Bottom
		case "seated", "sitting", "kneeling", "crouching":
			c.Posture = Seated
		case "standing":
			c.Posture = Standing
		default:
			if number := ordinal(name); number > 0 && isRow {
				c.Row = min(Row(number), Back)
			} else if number > 0 {
				rank = number
			}
		}
	}
	if number := text.at(first - 1); text[first].is("from") && number.numeric() && len(number.text) == 1 {
		rank, c.first = atoi(number.text), first-1
	}
	if far && rank == 0 {
		rank = 1
	}
	circular := text.at(first - 1).is("clockwise counterclockwise anticlockwise")
	switch {
	case len(sides) > 1 && sides[0] != sides[1]:
		c.from = sides[0]
	case len(sides) > 0 && from && (rank == 0 || far) && !circular:
		c.from = sides[0]
	case centre:
		c.Side = Centre
		if len(sides) > 0 {
			c.lean = int(sides[0] - Centre)
		}
	case len(sides) > 0:
		c.setSide(sides[0], rank)
		text.findAnchor(&c)
	}
	return c, c.from != NoSide || c.Position != Position{}
}

func (c *cue) setSide(side Side, rank int) {
	if rank <= 1 {
		c.Side = side
	}
	if side == Left {
		c.FromLeft = rank
	} else {
		c.FromRight = rank
	}
}

// findAnchor makes a cue relative where it names the side of a person. Someone's own left is the viewer's right.
func (text tokens) findAnchor(c *cue) {
	before, name := text.at(c.first-1), text.nameAfter(c.last)
	switch {
	case c.Side == NoSide:
	case before.is("his her") && text.at(c.first-2).is("to on at"):
		c.relative, c.Side, c.first = true, opposite(c.Side), c.first-2
	case before.is("'s") && text.at(c.first-2).person != nobody:
		c.relative, c.Side, c.anchor = true, opposite(c.Side), c.first-2
	case text.at(c.last+1).is("of") && text.at(c.last+2).is("him her"):
		c.relative, c.last = true, c.last+2
	case text.at(c.last+1).is("of") && name != nobody && text.onlyTitles(c.last, name):
		c.relative, c.anchor, c.last = true, name, c.last+1
	}
}

func opposite(side Side) Side { return Left + Right - side }

// These nouns show that the word before them is no position: "left arm", "standing ovation".
var notPositions = set(`arm arms leg foot ear eye knee shoulder wrist cheek sleeve lapel hip wing flank field fielder
	bank lane track path direction time place way hook turn court stage door seat page line lines yard ovation committee
	president member senator for against runner handed leaning winger`)

// statesPosition tells a position from the other uses of its words.
func (text tokens) statesPosition(c cue) bool {
	before, after, opening := text.at(c.first-1), text.at(c.last+1), text[c.first]
	hyphenated := after.is("-") && text.touches(c.last) && text.touches(c.last+1) && !text.at(c.last+2).isName() &&
		c.from == NoSide
	ofThePhoto := text.has(c.last+1, min(c.last+4, len(text)), "photo photograph picture image frame group shot row")
	// "Left of President Lee" is a position, and "sitting President" is not.
	ofAThing := notPositions[after.folded] && !text[c.last].is("of") && (!after.capitalised() || c.Posture != NoPosture)
	switch {
	case hyphenated || ofAThing || text[c.last].is("hand") && c.from == NoSide:
		return false
	case c.from != NoSide:
		return !text[c.last].is("left right") || text.has(c.first-1, c.last, "left right l r") ||
			before.isBreak() || after.isBreak() || after.isName() || after.is("are is")
	case c.relative:
		return true
	case after.is("of") && !ofThePhoto:
		return false
	case len(text[c.last].text) == 1:
		// A letter is an initial, a reign or "circa", unless it stands apart.
		if after.is(".") {
			after = text.at(c.last + 2)
		}
		return before.isBreak() && after.is(") ] , : ;") && !before.is("- . '")
	case text[c.last].is("center middle front") && text[c.last].capitalised() && !text[c.last].allCapitals() &&
		c.first < c.last && !text[c.last-1].isPositionWord():
		return false
	case c.Posture != NoPosture:
		return !before.is("a the long -")
	case c.first < c.last && (opening.is("on at in to") || c.FromLeft+c.FromRight > 0 || text[c.last].is("row")):
		return !before.is("looks looking glances turns turning points pointing moves swings leans shift shifted")
	case before.is("( [") || opening.is("from") && c.Level != NoLevel:
		return true
	default:
		opens := before.isBreak() && (!before.is("-") || !text.touches(c.first-2))
		return (opens || before.isName() || before.is("and with") || before.text == "is") &&
			(after.isBreak() || after.is("and")) ||
			opens && (after.isName() || after.is("is are in with")) && !text.at(c.first-2).is("who")
	}
}

// continues reports whether two cues are parts of one, as in "front row, second from left".
func (text tokens) continues(a, b cue) bool {
	for _, t := range text[min(a.last+1, b.first):b.first] {
		if !t.is(", ; : - ( )") || t.is("( )") && a.from == NoSide && b.from == NoSide {
			return false
		}
	}
	acrossTwice := (a.horizontal() || a.from != NoSide) && (b.horizontal() || b.from != NoSide)
	twice := a.Row != NoRow && b.Row != NoRow || a.Level != NoLevel && b.Level != NoLevel ||
		a.Posture != NoPosture && b.Posture != NoPosture
	// In "A, left; seated, B" the semicolon parts two people.
	parted := text.has(a.last, b.first, ";") && a.from == NoSide
	return !acrossTwice && !twice && !parted && !a.relative && !b.relative
}

func (c *cue) absorb(other cue) {
	c.last, c.from, c.lean = other.last, cmp.Or(c.from, other.from), cmp.Or(c.lean, other.lean)
	c.add(other.Position)
}

// add fills in what p does not state.
func (p *Position) add(other Position) {
	if !p.horizontal() {
		p.Side, p.FromLeft, p.FromRight = other.Side, other.FromLeft, other.FromRight
	}
	p.Row, p.Level = cmp.Or(p.Row, other.Row), cmp.Or(p.Level, other.Level)
	p.Posture = cmp.Or(p.Posture, other.Posture)
}
