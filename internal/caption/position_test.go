package caption

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var numberedPerson = regexp.MustCompile(`\{(\d)\}`)

// positionsIn reads a caption in which {1}, {2} and so on are the people.
func positionsIn(wording string) Positions {
	var people []Person
	for _, at := range numberedPerson.FindAllStringSubmatchIndex(wording, -1) {
		person, start := atoi(wording[at[2]:at[3]])-1, len([]rune(wording[:at[0]]))
		for len(people) <= person {
			people = append(people, Person{})
		}
		people[person].Mentions = append(people[person].Mentions, Span{start, start + 3})
	}
	return ReadPositions(Masked(wording, people))
}

func everyPair(people int) [][2]int {
	var pairs [][2]int
	for a := range people {
		for b := a + 1; b < people; b++ {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	return pairs
}

// In each wording the people are numbered from the left.
func TestWordingsThatGiveTheWholeOrder(t *testing.T) {
	for wording := range strings.Lines(`{2} (right) greets {1} (left)
		{2} greets {1}, left, at the door.
		{2}, 5th Marines commander, right, escorts {1}.
		{2} (R) and {1} (L) shake hands
		{2} (r.) with {1}
		{3} (R), {2} (C) and {1}
		{2} (2nd L), {4} (R), {1} (L) and {3} (2R)
		{2} is on the right and {1} is on the left.
		On the right is {2}, and on the left is Gen. {1}.
		Right: {2}. Left: {1}.
		At right, {2} talks with {1}.
		(right) {2} and (left) {1}
		On the right {2}, on the left {1}
		{2} right, {1} left.
		{2} on the right-hand side talks to {1}.
		{2}, on the right of the photo, talks to {1}.
		{2} (centre right) and {1} (center left) attend a rally
		{3}, third from left, and {4}, extreme right, with {1}, left, and {2}, second from the left.
		{2}, second from right, {3}, rightmost, and {1}, third from right
		{1} (far left), {2} (left) and {3} (in the middle)
		{2} and {1} (right and left, respectively)
		From left to right: Lt. Col. {1}; Sen. {2}, D-Calif.; and Dr. {3}.
		L-R: {1}, {2}, {3}
		(L–R) {1} and {2}
		l. to r. {1}, {2}
		Left-to-right, {1} introduces {2} to {3}.
		F.l.t.r.: {1}, {2}
		L → R {1} {2} {3}
		R to L: {3}, {2}, {1}
		From the right, {3}, {2} and {1} wave.
		{1}, from left, {2} and {3} pose.
		{3}, {2} and {1} (right to left) at the fair
		{3}, {2} and {1} at the fair. From right to left.
		Starting on the right: {2}, {1}
		{1} (left) holds forth with (from left) Mayor {2}, {3} and {4}.
		{2} is flanked by {3} (right) and {1}.
		Flanked by {1}, left, and {3}, {2} speaks.
		{2}, flanked on the right by {3} and on the left by {1}
		{2} stands between {1} (left) and {3}
		{1} and {3} (right) flank {2}
		{2} stands to the right of President {1}.
		To the left of {2} is {1}.
		{3} is right of {2}, who is to the right of {1}.
		{1} briefs his staff. To his left is his deputy, {2}.
		{2} speaks, with {3} on her left and {1} on her right.
		{1} inspects the line. {2}, the commander, is on {1}’s left.
		{1} smiles. On {1}'s left is {2}.
		{2}, flanked by {1} and {3}
		Rightmost is {3}, then {2}, and finally {1}.
		{1} is first from the left, followed by {2} and {3}.
		{2} (No. 2 from left), {1} (far left)
		Left to right: 1. {1} 2. {2} 3. {3}
		{2} meets {1}. {2} is at right.`) {
		positions := positionsIn(strings.TrimSpace(wording))
		assert.Equal(t, everyPair(len(positions.People)), positions.LeftOf, wording)
	}
}

func TestEachPersonsPosition(t *testing.T) {
	first, second := Position{Listed: 1, ListLength: 2}, Position{Listed: 2, ListLength: 2}
	with := func(p, more Position) Position {
		p.add(more)
		return p
	}
	front, back, seated, standing := Position{Row: Front}, Position{Row: Back}, Position{Posture: Seated},
		Position{Posture: Standing}
	for wording, want := range map[string][]Position{
		"{1} (far left) and {2}":                      {{Side: Left, FromLeft: 1}, {}},
		"{1} (back row, third from right)":            {{FromRight: 3, Row: Back}},
		"{1} is pictured here, first row center.":     {{Side: Centre, Row: Front}},
		"{1} stands in left background":               {{Side: Left, Row: Back}},
		"{1} (seated) and {2}, standing at right":     {seated, {Side: Right, Posture: Standing}},
		"Seated, {1} greets {2}":                      {seated, {}},
		"Clockwise from top left: {1}, {2} and {3}":   {{Side: Left, Level: Top}, {}, {}},
		"{1}, flanked by {2} and {3}":                 {{Side: Centre}, {}, {}},
		"From left: {1}, {2} (son of {3}). {4} died.": {first, second, {}, {}},
		"From left, {1} and {2} listen as {3} speaks": {first, second, {}},
		"Front row, from right: {2}, {1}. Back row: {4} and {3}": {
			with(first, front), with(second, front), with(first, back), with(second, back),
		},
		"Left to right; seated – {1}, {2}; standing – {3}, {4} (1912)": {
			with(first, seated), with(second, seated), with(first, standing), with(second, standing),
		},
	} {
		assert.Equal(t, want, positionsIn(wording).People, wording)
	}
}

func TestOtherUsesOfPositionWordsStateNothing(t *testing.T) {
	for _, wording := range []string{
		"{1} left the party with {2}.", "{1} spoke, and {2} left.", "{1} at the Xcel Energy Center in 2008",
		"{1} at the Center for Civil Rights", "{1}, with a tattoo on his left arm, and {2}", "{1} in the Middle East",
		"{1} became the center of attention", "{1} on The Price Is Right", "{1} (r. 1509–1547)", "{1} (c. 1900)",
		"{1} (R-TX) and {2}", "{1} (R) and {2} (D) debate", "{1}, a left-wing activist, and {2}",
		"{1} gets a standing ovation", "A meeting between {1} and {2}", "{1} with his wife (left)",
		"{1}'s husband (right)", "{1} in the middle of a speech", "{1} comes back to win", "{1} plays in left field",
		"{1} raises his right hand beside {2}", "{1} looks to the left", "{1} in front of the house", "",
	} {
		assert.False(t, positionsIn(wording).Stated(), wording)
	}
}

func TestWithoutPositions(t *testing.T) {
	for masked, want := range map[string]string{
		"[NAME] (left) and [NAME], second from right, wave.": "[NAME] and [NAME] wave.",
		"From left to right: [NAME], [NAME]":                 "[NAME], [NAME]",
		"[NAME] left the hall, in a red hat":                 "[NAME] left the hall, in a red hat",
	} {
		assert.Equal(t, want, WithoutPositions(masked))
	}
}

func FuzzReadPositions(f *testing.F) {
	f.Add("{1}, from left, to his left of {2}'s right (L-R) flanked by {3} and {1}. Back row: on her right, l.")
	f.Add("left of {1}'s left of him, left and right {2} between")
	f.Fuzz(func(t *testing.T, wording string) {
		if strings.Contains(wording, "{0}") {
			t.Skip()
		}
		pairs := positionsIn(wording).LeftOf
		for _, pair := range pairs {
			require.False(t, slices.Contains(pairs, [2]int{pair[1], pair[0]}))
		}
		WithoutPositions(numberedPerson.ReplaceAllString(wording, Mask))
	})
}

// These wordings were written after the rules were frozen, and measure them. Add a rule's own cases above, not here.
func TestWordingsThatTheRulesWereNotWrittenFor(t *testing.T) {
	file, err := os.ReadFile("testdata/wordings.json")
	require.NoError(t, err)
	var wordings []struct {
		Wording string
		People  int
	}
	require.NoError(t, json.Unmarshal(file, &wordings))
	pairs, inOrder, reversed := 0, 0, 0
	for _, w := range wordings {
		found := positionsIn(w.Wording).LeftOf
		right := len(filter(found, func(pair [2]int) bool { return pair[0] < pair[1] }))
		if right < len(everyPair(w.People)) {
			t.Log(w.Wording, found)
		}
		pairs, inOrder, reversed = pairs+len(everyPair(w.People)), inOrder+right, reversed+len(found)-right
	}
	t.Logf("of %d pairs, %d are in order and %d reversed", pairs, inOrder, reversed)
	assert.GreaterOrEqual(t, float64(inOrder), 0.95*float64(pairs))
}
