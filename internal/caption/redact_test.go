package caption

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

var redacted = []Known{
	{Name: "Zoë Ann Barrow", Aliases: []string{"Hope", "Mrs.", "白若伊", "Зоя Барроу"}},
	{Name: "William Ride", Aliases: []string{"The Rock", "Queen Ingrid II"}},
}

func TestRedactTakesEveryFormFromACredit(t *testing.T) {
	for field, want := range map[string]string{
		"ZOE BARROW / Agency":                   "[NAME] / Agency",
		"Barrow, Zoë":                           "[NAME]",
		"Zoe K. Barrow":                         "[NAME]",
		"Office of Zoe Barow":                   "Office of [NAME]",
		"Ms Barow":                              "Ms [NAME]",
		"https://example.org/zoebarrow/1":       "https://example.org/[NAME]/1",
		"example.org/zoe-barrow or zoe_barrow":  "example.org/[NAME] or [NAME]",
		"example.org/Zo%C3%AB%20Barrow":         "example.org/[NAME]",
		"(c) ZoeBarrow2016, zbarrow, TeamRide":  "(c) [NAME], [NAME], [NAME]",
		"With Zoë's permission":                 "With [NAME]'s permission",
		"“Queen Ingrid II” by Hope Smith":       "“Queen [NAME]” by [NAME] Smith",
		"Zoe Photography":                       "[NAME] Photography",
		"billyride, the Barrow family, hope":    "[NAME], the [NAME] family, [NAME]",
		"白若伊工作室, Зоя Барроу":                    "[NAME], [NAME]",
		"Zoe Smith and Mrs. Pride, on the rock": "Zoe Smith and Mrs. Pride, on the rock",
	} {
		assert.Equal(t, want, NewRedactor(redacted).Field(field))
	}
}

func TestRedactCaptionLeavesEverydayWords(t *testing.T) {
	for _, masked := range []string{
		"Hope for peace as [NAME] and Mrs. [NAME] ride past a barrow on the rock", "[NAME] in Ann Arbor with [NAME]",
	} {
		got, _ := NewRedactor(redacted).Caption(masked, make([][]Span, 2))
		assert.Equal(t, masked, got)
	}
	got, masks := NewRedactor(redacted).Caption(
		"é #TeamRide: [NAME] and zoe barow, at barrow.example",
		[][]Span{{{13, 19}}, {}},
	)
	assert.Equal(t, "é #[NAME]: [NAME] and [NAME], at [NAME].example", got)
	assert.Equal(t, [][]Span{{{11, 17}, {22, 28}, {33, 39}}, {{3, 9}}}, masks)
}

func TestSpellsNeedsAFullName(t *testing.T) {
	for text, want := range map[string]bool{
		"Photo: zoe barrow": true, "Barrow, Zoe": true, "@zoebarrow": true, "Zoe Harrow": false, "Barrow": false,
		"Zoe, Barrow and Hope": false,
	} {
		assert.Equal(t, want, NewRedactor(redacted[:1]).Spells(text), text)
	}
}
