package caption

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/unicode/norm"
)

var (
	// Plain text may hold angle brackets too, so only the tags that descriptions use mark HTML.
	markup = regexp.MustCompile(
		`(?i)</?(a|b|i|p|br|div|span|small|big|em|strong|u|ul|ol|li|dl|dd|` +
			`table|time|bdi|sup|sub|font|img|style|script|h[1-6])(\s[^<>]*)?/?>`,
	)
	backslashEscape = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4})+|\\["']`)
	// A link gives its label: "[[Ann Lee|Lee]]". Bold gives nothing.
	wikiMarkup  = regexp.MustCompile(`\[\[(?:[^\[\]|]*\|)?([^\[\]|]*)\]\]|'{3,5}`)
	hiddenStyle = regexp.MustCompile(`(?i)display\s*:\s*none|visibility\s*:\s*hidden`)
	blocks      = set("p div br li dd dt tr table ul ol h1 h2 h3 h4 h5 h6 hr")
)

// PlainText is what a reader sees of a text or HTML field, with a line for each block. Of several languages it keeps
// English.
func PlainText(field string) string {
	field = strings.ToValidUTF8(strings.ReplaceAll(field, "\x00", ""), "")
	// Most fields have no character that could begin markup or an escape, and the patterns are slow to find that out.
	if !strings.ContainsAny(field, `<&\['`) {
		return tidyLines(field)
	}
	// A field that went through several systems may have been escaped by each.
	const mostEscapes = 4
	for range mostEscapes {
		plain := withoutMarkup(field)
		if plain == field {
			break
		}
		field = plain
	}
	return tidyLines(strings.ReplaceAll(wikiMarkup.ReplaceAllString(field, "$1"), "\x00", ""))
}

// withoutMarkup undoes one layer of tags or escapes.
func withoutMarkup(field string) string {
	if !markup.MatchString(field) {
		return backslashEscape.ReplaceAllStringFunc(html.UnescapeString(field), func(escape string) string {
			var character string
			if err := json.Unmarshal([]byte(`"`+escape+`"`), &character); err != nil {
				return escape[1:]
			}
			return character
		})
	}
	root, err := html.Parse(strings.NewReader(field))
	if err != nil {
		// The parser refuses only nesting far deeper than any real page.
		return ""
	}
	var text strings.Builder
	render(&text, englishPart(root))
	return text.String()
}

func englishPart(root *html.Node) *html.Node {
	for node := range root.Descendants() {
		if node.Data == "div" && attribute(node, "lang") == "en" {
			return node
		}
	}
	return root
}

func render(text *strings.Builder, node *html.Node) {
	if node.Type == html.TextNode {
		text.WriteString(node.Data)
		return
	}
	if hidden(node) {
		return
	}
	separator := ""
	if blocks[node.Data] {
		separator = "\n"
	} else if node.Data == "td" || node.Data == "th" {
		separator = " "
	}
	text.WriteString(separator)
	for child := range node.ChildNodes() {
		render(text, child)
	}
	text.WriteString(separator)
}

func hidden(node *html.Node) bool {
	classes := strings.Fields(attribute(node, "class"))
	return node.Data == "style" || node.Data == "script" || hiddenStyle.MatchString(attribute(node, "style")) ||
		slices.Contains(classes, "language") || slices.Contains(classes, "reference") ||
		slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "hidden" })
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

var invisible = strings.NewReplacer("\u200b", "", "\u200e", "", "\u200f", "", "\u00ad", "", "\ufeff", "", "\u2060", "")

func tidyLines(text string) string {
	var lines []string
	for line := range strings.Lines(norm.NFC.String(invisible.Replace(text))) {
		line = oneLine(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
