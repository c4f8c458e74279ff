package caption

// A style is what the words before a name say of the person. Two mentions whose styles clash are two people, however
// alike their names: "President Lee" and "First Lady Ann Lee".
type style struct {
	office   string // "president", "senator"
	gender   string
	relative bool // "his wife", "her son"
}

var offices = map[string]string{
	"president": "president", "senator": "senator", "sen": "senator", "governor": "governor", "gov": "governor",
	"mayor": "mayor", "secretary": "secretary", "lady": "lady", "gentleman": "gentleman", "king": "monarch",
	"queen": "monarch", "prince": "prince", "princess": "prince", "ambassador": "ambassador",
}

var (
	femaleTitles = set("mrs ms miss madam mme dame lady queen princess empress duchess baroness countess")
	maleTitles   = set("mr sir lord king prince emperor duke baron count gentleman")
	relatives    = set("wife husband son daughter mother father brother sister widow grandson granddaughter")
)

func (p phrase) styleOf(m mention) style {
	before := p.at(m.first - 1).folded
	s := style{relative: relatives[before] && determiners[p.at(m.first-2).folded]}
	if gap := p.gap(m.first - 1); gap != " " && gap != ". " {
		return s
	}
	s.office = offices[before]
	if femaleTitles[before] {
		s.gender = "female"
	} else if maleTitles[before] {
		s.gender = "male"
	}
	return s
}

func (s style) clashes(other style) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	return differ(s.office, other.office) || differ(s.gender, other.gender) ||
		s.office != "" && other.relative || other.office != "" && s.relative
}
