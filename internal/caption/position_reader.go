package caption

import "slices"

// A positionReader gives each cue to the people whom it describes.
type positionReader struct {
	text      tokens
	cues      []cue
	sentences [][]int // the people whom each sentence names
	people    []Position
	lean      []int
	leftOf    [][]bool
	// from is where the latest list started. A later row, such as "back row: …", runs the same way.
	from Side
}

func newPositionReader(text tokens, people int) *positionReader {
	r := &positionReader{
		text: text, cues: text.cues(), from: Left,
		people: make([]Position, people), lean: make([]int, people), leftOf: make([][]bool, people),
	}
	for person := range people {
		r.leftOf[person] = make([]bool, people)
	}
	r.sentences = make([][]int, text.at(len(text)-1).sentence+1)
	for _, t := range text {
		if t.person != nobody && !slices.Contains(r.sentences[t.sentence], t.person) {
			r.sentences[t.sentence] = append(r.sentences[t.sentence], t.person)
		}
	}
	r.sentences = filter(r.sentences, func(named []int) bool { return len(named) > 1 })
	return r
}

// sharedSentence lists the people of the first sentence that names both a and b.
func (r *positionReader) sharedSentence(a, b int) []int {
	for _, named := range r.sentences {
		if slices.Contains(named, a) && slices.Contains(named, b) {
			return named
		}
	}
	return nil
}

func (r *positionReader) readCues() {
	for i := 0; i < len(r.cues); i++ {
		c := r.cues[i]
		series := r.respectively(i)
		switch {
		case len(series) > 1:
			for j, name := range series {
				r.place(name, r.cues[i+j])
			}
			i += len(series) - 1
		case c.relative:
			r.placeBeside(c)
		case c.from != NoSide:
			r.from = c.from
			r.placeInOrder(r.listOf(i), c)
		case !r.precedesName(c):
			r.placePrevious(c)
		case c.horizontal():
			r.place(r.text.nameAfter(c.last), c)
		default:
			r.placeRow(i)
		}
		r.readSequence(c)
	}
}

func (r *positionReader) place(name int, c cue) {
	if name == nobody {
		return
	}
	person := r.text[name].person
	if !r.people[person].horizontal() {
		r.lean[person] = c.lean
	}
	r.people[person].add(c.Position)
}

// precedesName tells "at left, A" from "A, at left".
func (r *positionReader) precedesName(c cue) bool {
	text := r.text
	previous, next := text.nameBefore(c.first), text.nameAfter(c.last)
	after := text.at(c.last + 1)
	switch {
	case next == nobody:
		return false
	case previous == nobody || after.is(": by"):
		return true
	case text.wordBefore(c.first).is("and with while ; : &"):
		return !text.wordBefore(c.first).is(": ;") || !after.is("; .")
	case c.horizontal() && r.people[text[previous].person].horizontal():
		return text.onlyTitles(c.last, next) || after.is("is are stands sits")
	default:
		// In "A speaks, at right is B" the cue opens a clause. In "A, at right, is with B" it does not.
		return text.at(c.first-1).is(", -") && (after.isName() || after.is("is are stands sits"))
	}
}

// placePrevious gives a cue to the name before it, unless someone unnamed comes between: "A with his wife (left)".
func (r *positionReader) placePrevious(c cue) {
	text := r.text
	name := text.nameBefore(c.first)
	if name == nobody {
		if opening := text.at(c.first - 1); !opening.is("is stands sits") || !text.at(c.first-2).is("he she") {
			return
		}
		name = r.subject(c.first, nobody)
	} else if text.at(name+1).is("'s") ||
		!text.at(name+1).is(", (") && text.has(name, c.first, "with and") && text.at(c.first-1).is("( ,") {
		return
	}
	r.place(name, c)
}

// respectively gives the names for the cues from i on, in "A and B (left and right)".
func (r *positionReader) respectively(i int) []int {
	count := 1
	for ; i+count < len(r.cues) && count < len(r.people); count++ {
		a, b := r.cues[i+count-1], r.cues[i+count]
		joined := b.first > a.last && !slices.ContainsFunc(r.text[a.last+1:b.first], func(t token) bool {
			return !t.is(", and & /")
		})
		if !joined || !a.horizontal() || !b.horizontal() || a.relative || b.relative {
			break
		}
	}
	var names []int
	for name := r.text.nameBefore(r.cues[i].first); count > 1 && name != nobody; name = r.text.nameBefore(name) {
		if r.people[r.text[name].person].horizontal() {
			break
		}
		names = slices.Insert(names, 0, name)
		if len(names) == count {
			// In "A and B, right, and, left, C" the last cue has a name of its own.
			if r.text.at(r.cues[i+count-1].last + 2).isName() {
				return nil
			}
			return names
		}
	}
	return nil
}

// subject is the name that a pronoun at token i stands for: the first of its sentence, or else of an earlier one.
func (r *positionReader) subject(i, except int) int {
	found := nobody
	for j := i - 1; j >= 0 && (found == nobody || r.text[j].sentence == r.text[found].sentence); j-- {
		if person := r.text[j].person; person != nobody && person != r.text.at(except).person {
			found = j
		}
	}
	return found
}

// placeBeside reads "A, to the left of B", "on B's right is A" and "B, with A on his right".
func (r *positionReader) placeBeside(c cue) {
	text := r.text
	first, last := c.first, max(c.last, c.anchor)
	if c.anchor != nobody && c.anchor < first {
		first = c.anchor
		for text.at(first-1).is("to on at") || titles[text.at(first-1).folded] {
			first--
		}
	}
	target, next := text.nameBefore(first), text.nameAfter(last)
	opensClause := text.wordBefore(first).is("and while with ; :") || text.at(last+1).is("is are by : stands sits") &&
		text.at(first-1).isBreak()
	// A pronoun needs one name to stand for, and the cue needs another.
	alone := c.anchor == nobody && r.subject(first, target) == nobody
	if next != nobody && (target == nobody || opensClause || alone) {
		target = next
	}
	anchor := c.anchor
	if anchor == nobody {
		anchor = r.subject(first, target)
	}
	if target == nobody || anchor == nobody {
		return
	}
	a, b := text[target].person, text[anchor].person
	if c.Side == Right {
		a, b = b, a
	}
	r.leftOf[a][b] = true
}

// namesIn lists the names of a list between two tokens. It leaves out those that only describe another: "B, wife of
// A", "A's wife B" and "B (who replaced A)".
func (r *positionReader) namesIn(after, before int) []int {
	var names []int
	seen := map[int]bool{}
	for i := after + 1; i < before; i++ {
		t := r.text[i]
		if len(names) > 1 && t.is("as while after before not absent") && t.depth <= r.text[names[0]].depth {
			break
		}
		if t.person == nobody || seen[t.person] || r.text.at(i+1).is("'s") {
			continue
		}
		if len(names) == 0 || t.depth <= r.text[names[0]].depth && !r.text.at(i-1).is("of") {
			names, seen[t.person] = append(names, i), true
		}
	}
	return names
}

// startsList reports whether a cue begins a new list or row, and so ends the one before.
func (r *positionReader) startsList(c cue) bool {
	return c.from != NoSide || !c.horizontal() && r.precedesName(c)
}

// namesAfter lists the names from cue i to the end of its sentence, or to the next list.
func (r *positionReader) namesAfter(i int) []int {
	c, end := r.cues[i], len(r.text)
	if next := slices.IndexFunc(r.cues[i+1:], r.startsList); next >= 0 {
		end = r.cues[i+1+next].first
	}
	// "From left to right." may be a sentence of its own.
	sentence := r.text[c.last].sentence
	if r.text.at(c.last+1).is(".") && r.text.nameBefore(c.first) == nobody {
		sentence++
	}
	stop := c.last
	for stop < end && r.text[stop].sentence <= sentence {
		stop++
	}
	return r.namesIn(c.last, stop)
}

// namesBefore lists the names before cue i, from the start of the last sentence that has any, or from the last list.
func (r *positionReader) namesBefore(i int) []int {
	c := r.cues[i]
	subject := r.subject(c.first, nobody)
	if subject == nobody {
		return nil
	}
	return filter(r.namesIn(subject-1, c.first), func(name int) bool {
		return r.people[r.text[name].person].Listed == 0
	})
}

// listOf finds the names that cue i puts in order. They follow it, or come before it, or in the style of news agencies
// lie around it: "A, from left, B and C".
func (r *positionReader) listOf(i int) []int {
	text, c := r.text, r.cues[i]
	before, after := r.namesBefore(i), r.namesAfter(i)
	if len(after) == 0 {
		return before
	}
	if len(before) == 0 || text.nameBefore(c.first) == nobody || text.has(c.last, min(c.last+3, after[0]), ":") {
		return after
	}
	previous := before[len(before)-1]
	followsName, leadsToName := text.wordBefore(c.first).isName(), text.onlyTitles(c.last, after[0])
	switch {
	case len(before) > 1 && (len(after) == 1 || followsName && !leadsToName):
		return before
	case len(after) == 1 || followsName && text.at(c.first-1).is(",") && !text.has(c.last, after[0], "with by"):
		return append([]int{previous}, after...)
	default:
		return after
	}
}

func (r *positionReader) placeInOrder(names []int, c cue) {
	if r.from == Right {
		slices.Reverse(names)
	}
	for i, name := range names {
		r.place(name, c)
		person := r.text[name].person
		if len(names) > 1 {
			r.people[person].Listed, r.people[person].ListLength = i+1, len(names)
		}
		if i > 0 {
			r.leftOf[r.text[names[i-1]].person][person] = true
		}
	}
}

// placeRow reads "Back row: A, B and C", which by custom runs from the left. In "Seated, A greets B", only A sits.
func (r *positionReader) placeRow(i int) {
	c, names := r.cues[i], r.namesAfter(i)
	heading := r.text.at(c.last+1).is(": - are") || r.text.at(c.last+1).is(")") && r.text.at(c.last+2).is(":") ||
		r.text.has(c.first-1, c.last+1, "row") || len(names) > 1 && r.text.at(names[0]+1).is(", and")
	if heading {
		r.placeInOrder(names, c)
	} else {
		r.place(r.text.nameAfter(c.last), c)
	}
}

// readBetween puts B in the centre in "B, flanked by A and C", "B stands between A and C" and "A and C flank B".
func (r *positionReader) readBetween() {
	text := r.text
	centre := cue{Position: Position{Side: Centre}}
	for i, t := range text {
		between := t.is("between") && (text.at(i-1).isName() || text.at(i-1).is(`, ( is in stands standing sits sitting
			seated poses posing walks walking pictured sandwiched stood sat`))
		switch {
		case between || t.is("flanked"):
			middle, one := text.nameBefore(i), text.nameAfter(i)
			if one == nobody || text.nameAfter(one) == nobody {
				continue
			}
			if middle == nobody {
				middle = text.nameAfter(text.nameAfter(one))
			}
			r.place(middle, centre)
			r.orderFlanks(one, middle, text.nameAfter(one))
		case t.is("flank flanking") || t.is("side") && text.at(i-1).is("either each"):
			one := text.nameBefore(i)
			if one != nobody && text.nameBefore(one) != nobody && !text.at(i+1).is("him her") {
				r.place(text.nameAfter(i), centre)
				r.orderFlanks(text.nameBefore(one), text.nameAfter(i), one)
			} else if one == nobody {
				r.place(text.nameAfter(i), centre)
			}
		}
	}
}

// orderFlanks follows the custom of naming the left one first, where the caption says nothing else of the two.
func (r *positionReader) orderFlanks(first, middle, second int) {
	if middle == nobody {
		return
	}
	a, b, c := r.text[first].person, r.text[middle].person, r.text[second].person
	if !r.people[a].horizontal() && !r.people[c].horizontal() && !r.leftOf[b][a] && !r.leftOf[c][b] {
		r.leftOf[a][b], r.leftOf[b][c] = true, true
	}
}

// readSequence reads on from an edge: "A is on the far left, followed by B and then C".
func (r *positionReader) readSequence(c cue) {
	first := r.text.nameBefore(c.first)
	if first == nobody {
		first = r.text.nameAfter(c.last)
	}
	if first == nobody || c.relative || c.Side != Left && c.Side != Right {
		return
	}
	next := r.text.nameAfter(max(first, c.last))
	if next == nobody || !r.text.has(max(first, c.last), next, "then followed") {
		return
	}
	for previous := first; next != nobody; previous, next = next, r.text.nameAfter(next) {
		a, b := r.text[previous].person, r.text[next].person
		if c.Side == Right {
			a, b = b, a
		}
		r.leftOf[a][b] = true
	}
}
