package caption

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/abadojack/whatlanggo"
	"github.com/jdkato/prose/v2"
)

// prose decodes its model for every document that is not given one.
var proseModel = sync.OnceValue(func() *prose.Model { return parse("").Model })

func parse(text string, options ...prose.DocOpt) *prose.Document {
	// NewDocument's error is always nil.
	document, _ := prose.NewDocument(
		text,
		append(options, prose.WithExtraction(false), prose.WithSegmentation(false))...)
	return document
}

// prose takes time in the square of a token's length, and no word is this long.
var overlongToken = regexp.MustCompile(`\S{40}`)

// PartsOfSpeech gives a text's tokens their Penn Treebank tags.
func PartsOfSpeech(text string) []prose.Token {
	return parse(overlongToken.ReplaceAllString(text, "$0 "), prose.UsingModel(proseModel())).Tokens()
}

// Verbs lists a masked caption's verbs, in lower case.
func Verbs(masked string) []string {
	verbs := []string{}
	// The tagger takes the mask for three tokens, and a pronoun shows it that a verb may follow.
	for _, token := range PartsOfSpeech(strings.ReplaceAll(masked, Mask, "he")) {
		if word := strings.ToLower(token.Text); strings.HasPrefix(token.Tag, "VB") && word != "left" && word != "'s" {
			verbs = append(verbs, word)
		}
	}
	return verbs
}

// These English words are rare in other languages.
var englishWords = set("the and with of at during from his her their on to by left right is for")

// foreign judges a caption without its names. Proper nouns belong to no language and mislead the detector on a text
// this short, so there must be ordinary words, none of them plainly English.
func foreign(p phrase) bool {
	if script := whatlanggo.DetectScript(p.text); script != nil && whatlanggo.Scripts[script] != "Latin" {
		return true
	}
	var ordinary []string
	english := 0
	for _, w := range p.words {
		if englishWords[w.folded] {
			english++
		}
		if !w.capitalised() && strings.ContainsFunc(w.text, isLetter) {
			ordinary = append(ordinary, w.text)
		}
	}
	if len(ordinary) == 0 || english*8 >= len(ordinary) {
		return false
	}
	if !slices.ContainsFunc(ordinary, func(w string) bool { return foreignWords[w] }) {
		guess := whatlanggo.Detect(p.text)
		return len(ordinary) > 5 && guess.IsReliable() && guess.Lang != whatlanggo.Eng
	}
	return whatlanggo.DetectLang(p.text) != whatlanggo.Eng
}

// These are the commonest words of captions in other languages of the Latin script.
var foreignWords = set(`und der das dem des bei beim mit im auf während nach für zum zur ein eine einer et le les au aux
	lors avec dans sur à une pendant el los las en con durante y del por una il della alla nel e em na no com ao
	het een tijdens op bij met w z podczas ve při och på vid med og ved under ja és ile`)
