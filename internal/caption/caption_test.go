package caption

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
)

var marks = regexp.MustCompile(`<([^<>]*)>|\{([^{}]*)\}`)

// annotate takes a tagger's findings from the text itself: <a person> and {anything else}.
func annotate(marked string, known ...Known) Caption {
	var entities []Entity
	for i, at := range marks.FindAllStringIndex(marked, -1) {
		entities = append(entities, Entity{Start: at[0] - 2*i, End: at[1] - 2*i - 2, Person: marked[at[0]] == '<'})
	}
	return Annotate(marks.ReplaceAllString(marked, "$1$2"), entities, known)
}

// listPeople lists each person's mentions, after their identity if they are known.
func listPeople(c Caption) string {
	var people []string
	for _, person := range c.People {
		var parts []string
		if !strings.HasPrefix(person.Identity, "name:") {
			parts = append(parts, person.Identity)
		}
		for _, span := range person.Mentions {
			parts = append(parts, string([]rune(c.Text)[span[0]:span[1]]))
		}
		people = append(people, strings.Join(parts, "="))
	}
	return strings.Join(people, " | ")
}

func TestMentionEdges(t *testing.T) {
	for marked, want := range map[string]string{
		"<President Barack Obama>'s dog runs":                  "President [NAME]'s dog runs",
		"<Martin Luther King>, Jr. speaks":                     "[NAME] speaks",
		"Dr. C. <Everett Koop> of the U.S. <Ann Lee> waves":    "Dr. [NAME] of the U.S. [NAME] waves",
		"<Matt> de <Boer> and <Ban Ki>-<moon> wave":            "[NAME] and [NAME] wave",
		"<Charles> “Chas” <A. Richard> salutes":                "[NAME] salutes",
		"O’<Neill> meets Queen <Elizabeth> II":                 "[NAME] meets Queen [NAME]",
		"Žena 😀 <Zoë Šťastná> smiles":                          "Žena 😀 [NAME] smiles",
		"<Ann Lee, Tom Ray> wave":                              "[NAME], [NAME] wave",
		"<Ann Lee> at <John F. Kennedy> International Airport": "[NAME] at John F. Kennedy International Airport",
		"<Rebecca Hall> aboard USS <Ronald Reagan>":            "[NAME] aboard USS Ronald Reagan",
		"<Ann Lee> visits the {Ann Lee School}":                "[NAME] visits the [NAME] School",
		"<Theresa May> speaks in May 2019. {May} smiles":       "[NAME] speaks in May 2019. [NAME] smiles",
	} {
		assert.Equal(t, want, annotate(marked).Masked)
	}
}

func TestCoreference(t *testing.T) {
	for marked, want := range map[string]string{
		"<William Ortega> waves. <Bill Ortega> smiles, and <Ortega> leaves.": "William Ortega=Bill Ortega=Ortega",
		"<Ann Lee> and <Tom Lee> wave. <Lee> smiles at <Tom>.":               "Ann Lee | Tom Lee=Tom | Lee",
		"President <Nixon> and <Patricia Nixon> walk. <Nixon> waves.":        "Nixon=Nixon | Patricia Nixon",
		"<Tom Ray> and Mrs. <Ray> dance.":                                    "Tom Ray | Ray",
		"<Ken Griffey> and <Ken Griffey Jr>. play.":                          "Ken Griffey | Ken Griffey Jr.",
		"<George W. Bush> greets <George H. W. Bush>.":                       "George W. Bush | George H. W. Bush",
		"<Daniel Ray> greets <Daniela Ray>.":                                 "Daniel Ray | Daniela Ray",
		"<Ray> waves to fans. <Tom Ray> won.":                                "Ray=Tom Ray",
	} {
		assert.Equal(t, want, listPeople(annotate(marked)))
	}
}

func TestIdentities(t *testing.T) {
	known := []Known{
		{"Q1", "Barack Obama", nil},
		{"Q2", "Michelle Obama", nil},
		{"Q3", "Viktor Orbán", nil},
		{"Q4", "Stefani Germanotta", []string{"Lady Gaga"}},
		{"Q5", "Franklin D. Roosevelt", nil},
		{"Q6", "Sally Ride", nil},
	}
	for marked, want := range map[string]string{
		"VIKTOR ORBAN meets sally ride":                   "Q3=VIKTOR ORBAN | Q6=sally ride",
		"President <Obama> waves":                         "Obama",
		"Prime Minister Orbán waves":                      "Q3=Orbán",
		"<Anna Orbán> waves":                              "Anna Orbán",
		"<Anna Orbán> waves. <Orbán> smiles":              "Anna Orbán=Orbán",
		"Mrs. <Roosevelt> meets <Franklin Roosevelt>":     "Roosevelt | Q5=Franklin Roosevelt",
		"<Barack Obama> and his wife <Michelle> dance":    "Q1=Barack Obama | Q2=Michelle",
		"Lady Gaga, born <Stefani Germanotta>, sings":     "Q4=Lady Gaga=Stefani Germanotta",
		"<Barack Obama Viktor Orbán> at a summit":         "Q1=Barack Obama | Q3=Viktor Orbán",
		"A bike ride past the {Roosevelt Hotel} at night": "",
	} {
		assert.Equal(t, want, listPeople(annotate(marked, known...)))
	}
	known[0].Aliases, known[5].Aliases = []string{"President Obama"}, []string{"The Boss"}
	assert.Equal(t, "Q1=Obama", listPeople(annotate("President <Obama> meets the boss", known...)))
	assert.Equal(t, "Viktor Orbán", annotate("Orban waves", known...).People[0].Name)
}

func TestVerdicts(t *testing.T) {
	for marked, want := range map[string]drop.Reason{
		"":                                        drop.EmptyCaption,
		"22.9.22":                                 drop.EmptyCaption,
		"A view of the harbour":                   drop.NoNames,
		"<Ann Lee> and <Tom Ray>":                 drop.Insubstantial,
		"<Ann Lee> in 2010":                       "",
		"<Ann Lee>, Tour de France winner":        "",
		"<Ann Lee> playing guitar":                "",
		"<Ann Lee> bei der Eröffnung der Messe":   drop.NotEnglish,
		"<Ann Lee> durante el partido en Caracas": drop.NotEnglish,
		"<Анна Ли> на открытии выставки":           drop.NotEnglish,
		strings.Repeat("word ", MaxLength/5) + "x": drop.LongCaption,
	} {
		assert.Equal(t, want, annotate(marked).Dropped, marked)
	}
	assert.Equal(t, []string{"blocks"}, annotate("<Ann Lee> blocks <Tom Ray>").Verbs)
	assert.Empty(t, annotate("<Ann Lee> (left) with <Tom Ray>").Verbs)
}

func TestClean(t *testing.T) {
	const kept = "Ann Lee waves."
	for _, description := range []string{
		"  Ann\u00a0Lee\n waves. ", "Ann Lee waves. Photo by Tom J. Ray.", "Ann Lee waves. Foto: Tom Ray/KPV",
		"Ann Lee waves. (U.S. Navy photo by Mass Communication Specialist 3rd Class Tom Ray/Released)",
		"110504-N-AB123-045 Ann Lee waves. U.S. Army photo by Sgt. Tom Ray (RELEASED)",
		"Ann Lee waves. Photo Credit: (NASA/Tom Ray)",
		"Ann Lee waves. (AP Photo/Tom Ray)", "Ann Lee waves. © 2015 Tom Ray",
		"Ann Lee waves. Courtesy Agency - Tom Ray",
		"Ann Lee waves. Please attribute to Tom Ray if used elsewhere.", "Ann Lee waves. Mia Wong",
		"Ann Lee waves. [12]",
		"Ann Lee waves. This picture was taken by Tom Ray on 3 March 2006.",
		"OLYMPUS DIGITAL CAMERA Ann Lee waves. IMG_0042.JPG",
		"Ann Lee waves. Licensed under CC BY-SA 4.0. https://example.org/a", "Photo by Tom Ray. Ann Lee waves.",
		"Ann Lee waves.\n\nThis official White House photograph is being made available only for publication.",
		`<p><a href="x">Ann Lee</a> waves.<span style="display: none">label QS:x</span></p><b>Camera</b>: Z740`,
		`<div lang="de">Ann Lee winkt.</div>` +
			`<div lang="en"><span class="language en"><b>English:</b></span> Ann Lee waves.</div>`,
	} {
		assert.Equal(t, kept, Clean(description, "Mia Wong"), description)
	}
	for description, want := range map[string]string{
		"Ann Lee, photographed by Tom Ray, in Oslo": "Ann Lee, in Oslo", "Foto: Tom Ray/KPV": "",
		"A photo of Mia Wong at home":  "A photo of Mia Wong at home",
		"Photo: Ann Lee waves at fans": "Photo: Ann Lee waves at fans",
		"Ann Lee is taken by surprise": "Ann Lee is taken by surprise",
		"If x<y &amp; y>z":             "If x<y & y>z",
		"Lee &amp;amp; Ray":            "Lee & Ray", "&lt;b&gt;Lee&lt;/b&gt; waves": "Lee waves",
		`Zo\u00eb \"Z\" Lee`:                          `Zoë "Z" Lee`,
		"[[Ann Lee|Lee]] and '''[[Tom Ray]]'''":       "Lee and Tom Ray",
		"Lee in a cafÃ© in Oslo":                      "Lee in a cafÃ© in Oslo",
		"Ann Lee pays a courtesy call (with Tom Ray)": "Ann Lee pays a courtesy call (with Tom Ray)",
		"Ann Lee leaps. Her shot by the post misses.": "Ann Lee leaps. Her shot by the post misses.",
	} {
		assert.Equal(t, want, Clean(description, "Mia Wong"))
	}
}

func TestLatestYear(t *testing.T) {
	for year, spellings := range map[int][]string{
		1985: {
			"1985", "1985-06-12 16:23:02", "12 June 1985", "June 12, 1985", "06/12/1985", "12.6.85", "85-06-12",
			"12-Jun-85", "Jun-85", "19850612",
			"31210", "487382400000", "1985.0", "<p>1985\n</p>",
			`between circa 1975 and circa 1985<div style="display: none;">date QS:P,+2000</div>`,
		},
		2014: {"02/06/2014", "2/6/14", "Taken on 9 July 2014", "1980-2014", "2014-06-02T10:00:00+1000"},
		1989: {"1980s"},
		1900: {"19th century"},
		0:    {"", "unknown", "after 1950", "/25300", "June 12"},
	} {
		for _, spelling := range spellings {
			got, known := LatestYear(spelling)
			assert.Equal(t, year, got, spelling)
			assert.Equal(t, year != 0, known, spelling)
		}
	}
}

func TestScreenAndRedact(t *testing.T) {
	assert.Equal(t, drop.Cropped, Screen("photos/Ann_Lee_(Cropped).jpg", "2001"))
	assert.Equal(t, drop.Before1990, Screen("Ann.jpg", "31 December 1989"))
	assert.Empty(t, Screen("cropped/uncropped crop field.jpg", "1990-01-01"))
	redacted := NewRedactor([]Known{{Name: "Gerald Ford"}}).Field("Gerald Ford Library, for the FORD family")
	assert.Equal(t, "[NAME] Library, for the [NAME] family", redacted)
}

func TestPassagesAddUpToTheText(t *testing.T) {
	text := strings.Repeat("Gen. Ann Lee of the U.S. Army waves to the crowd. ", 40)
	passages := newPhrase(text).passages()
	assert.Greater(t, len(passages), 2)
	assert.Equal(t, text, strings.Join(passages, ""))
	assert.True(t, strings.HasSuffix(passages[0], "crowd. "))
	assert.Equal(t, "Émile Zola and NASA staff", titleCaseCapitals("ÉMILE ZOLA and NASA staff"))
}

// Whatever the tagger says, mentions are in order, apart, and exactly what the masks replace.
func FuzzAnnotate(f *testing.F) {
	f.Add("Dr. J. O'Neil, Jr. (left) & <b>Zoë</b> de la Cruz. Photo: x", "Zoë de la Cruz", 4, 12)
	f.Add("A Jr. Jr.'s II “B” C-d [NA[1]ME]", "Jr.", 0, 30)
	f.Fuzz(func(t *testing.T, description, name string, start, end int) {
		text := Clean(description, name)
		require.True(t, utf8.ValidString(text))
		LatestYear(description)
		c := Annotate(text, []Entity{{max(start, 0), min(end, len(text)), true, 1}},
			[]Known{{Identity: "Q1", Name: name}})
		_, masks := Masked(c.Text, c.People)
		count, hidden := 0, 0
		for i, person := range c.People {
			require.NotEmpty(t, person.Mentions)
			for j, span := range person.Mentions {
				require.Equal(t, Mask, string([]rune(c.Masked)[masks[i][j][0]:masks[i][j][1]]))
				count, hidden = count+1, hidden+span[1]-span[0]
			}
		}
		require.Equal(t, count, strings.Count(c.Masked, Mask))
		require.Equal(t, utf8.RuneCountInString(c.Text)-hidden+count*len(Mask), utf8.RuneCountInString(c.Masked))
	})
}
