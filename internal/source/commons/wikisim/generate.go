package wikisim

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// An Outcome is what should become of a generated file.
type Outcome string

// The outcomes, and how many files in a hundred have each. The mix ends at the paper's yield.
const (
	NotPhoto  Outcome = "not a photo"
	Crop      Outcome = "crop"
	Old       Outcome = "before 1990"
	NoCaption Outcome = "no usable caption"
	Nobody    Outcome = "shows nobody"
	Kept      Outcome = "kept"
)

var mix = []struct {
	outcome Outcome
	share   int
}{{NotPhoto, 10}, {Crop, 8}, {Old, 15}, {NoCaption, 58}, {Nobody, 1}, {Kept, 8}}

// Pictures make a generated site's images. No two numbers may give the same picture.
type Pictures struct {
	Person, Nobody func(number int) []byte
}

// Generate makes a site of files shared evenly among people, and says what should become of each file.
func Generate(people, files int, seed uint64, pictures Pictures) (*Wiki, map[int64]Outcome) {
	w, outcomes := NewWiki(), map[int64]Outcome{}
	random := rand.New(rand.NewPCG(seed, 0))
	var deck []Outcome
	for _, part := range mix {
		for range part.share {
			deck = append(deck, part.outcome)
		}
	}
	for person := range people {
		name := GeneratedName(person)
		portrait := w.Photo(name+" portrait.jpg", "", func() []byte { return pictures.Person(files + person) })
		w.Person(fmt.Sprint("Q", 1000+person), name, portrait.Name)
		for number := person * files / people; number < (person+1)*files/people; number++ {
			if number%len(deck) == 0 {
				random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
			}
			outcome := deck[number%len(deck)]
			outcomes[w.generateFile(random, name, number, outcome, pictures).ID] = outcome
		}
	}
	return w, outcomes
}

func (w *Wiki) generateFile(random *rand.Rand, person string, number int, outcome Outcome, pictures Pictures) *File {
	name := fmt.Sprintf("%s %d.jpg", person, number)
	description, picture := person+" speaks at the opening of a conference.", pictures.Person
	switch outcome {
	case Crop:
		name = fmt.Sprintf("%s %d (cropped).jpg", person, number)
	case NoCaption:
		useless := []string{
			"",
			"SONY DSC",
			person,
			"A view of the stage before the show.",
			person + " bei der Eröffnung der Messe in Köln",
		}
		description = useless[random.IntN(len(useless))]
	case Nobody:
		picture = pictures.Nobody
	}
	f := w.Photo(name, description, func() []byte { return picture(number) }, person)
	f.Width = []int{4000, 3000, 2048, 1600, 3000, 4000, 1024, 800}[random.IntN(8)]
	switch outcome {
	case NotPhoto:
		f.MIME = "image/svg+xml"
	case Old:
		f.Metadata["DateTimeOriginal"] = "1975"
	}
	return f
}

// GeneratedName spells a number as a name, so that any number of people have different ones.
func GeneratedName(number int) string {
	given := []string{"Anna", "Peter", "Maria", "David", "Laura", "Martin", "Sofia", "Daniel"}
	syllables := []string{"ber", "dal", "fen", "gar", "hol", "kin", "lor", "mar", "nor", "sten"}
	surname := ""
	for rest := number/len(given) + 10; rest > 0; rest /= len(syllables) {
		surname += syllables[rest%len(syllables)]
	}
	return given[number%len(given)] + " " + strings.ToUpper(surname[:1]) + surname[1:] + "son"
}
