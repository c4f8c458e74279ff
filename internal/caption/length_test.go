package caption

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// longCaptions are the shapes that have cost more than their length. Each gives its nth part.
var longCaptions = map[string]func(n int) string{
	"prose":           func(int) string { return "Ann Lee waves to the crowd at the fair. " },
	"different names": func(n int) string { return fmt.Sprintf("%s %s, ", madeUp(n), madeUp(n+5000)) },
	"one surname":     func(n int) string { return madeUp(n) + " Lee and Lee (left), " },
	"no punctuation":  func(n int) string { return madeUp(n) + " " },
	"initials":        func(int) string { return "A. " },
	"one word":        func(int) string { return "a" },
	"brackets":        func(int) string { return "(" },
	"stops":           func(int) string { return "." },
	"quotes":          func(int) string { return "'s" },
	"credits":         func(int) string { return "Photo Tom Ray/" },
	"hashtags":        func(n int) string { return "Ann Lee #" + madeUp(n) + "Lee " },
	"positions":       func(int) string { return "Ann Lee, left, seated: on his right " },
	"other script":    func(int) string { return "Ann Lee (李安) " },
}

func madeUp(n int) string {
	return string([]rune{'A' + rune(n%26), 'a', 'a' + rune(n/26%26), 'o', 'a' + rune(n/676%26)})
}

// capitalsTagger takes every capitalised word, or pair of them, for a person.
type capitalsTagger struct{}

var capitalisedWords = regexp.MustCompile(`\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)?`)

func (capitalsTagger) Rank(string) int { return 0 }

func (capitalsTagger) Tag(texts []string) ([][]Entity, error) {
	entities := make([][]Entity, len(texts))
	for i, text := range texts {
		for _, at := range capitalisedWords.FindAllStringIndex(text, -1) {
			entities[i] = append(entities[i], Entity{at[0], at[1], true, 1})
		}
	}
	return entities, nil
}

func longCaption(part func(int) string, length int) string {
	var text strings.Builder
	text.WriteString("Ann Lee waves ")
	for n := 0; text.Len()+len(part(n)) < length; n++ {
		text.WriteString(part(n))
	}
	return text.String()
}

// readAndPublish does all that mining, building and linking do with a caption, but for the tagger's own work.
func readAndPublish(text string) error {
	known := []Known{{Identity: "Q1", Name: "Ann Lee"}}
	captions, err := Read(capitalsTagger{}, []Input{{Description: text, Known: known}})
	if err != nil {
		return err
	}
	masked, masks := Masked(captions[0].Text, captions[0].People)
	var people []Known
	for _, person := range captions[0].People {
		people = append(people, Known{Name: person.Name})
	}
	ReadPositions(NewRedactor(people).Caption(masked, masks))
	return nil
}

// Memory stands in for time, which a test cannot measure reliably.
func TestLongCaptionsCostNoMoreThanTheirLength(t *testing.T) {
	allocated := func(text string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.NoError(t, readAndPublish(text))
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	allocated("Ann Lee waves, which loads the part-of-speech model.")
	for name, part := range longCaptions {
		short, long := allocated(longCaption(part, MaxLength/5)), allocated(longCaption(part, MaxLength))
		// A cost in the square of the length would be 25 times as high.
		assert.Less(t, long, 12*short, name)
	}
}

// BenchmarkLongCaptions reports the time for each character, which should be much the same at both lengths.
func BenchmarkLongCaptions(b *testing.B) {
	for name, part := range longCaptions {
		for _, length := range []int{MaxLength / 10, MaxLength} {
			b.Run(fmt.Sprint(name, "/", length), func(b *testing.B) {
				text := longCaption(part, length)
				for b.Loop() {
					if err := readAndPublish(text); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(text)), "ns/byte")
			})
		}
	}
}
