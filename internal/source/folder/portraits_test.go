package folder

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPortraitsInEveryForm(t *testing.T) {
	type row struct {
		Name  string `parquet:"name"`
		Image []byte `parquet:"image"`
	}
	inTable := parquetOf(t, 9, row{"Ann Lee", []byte("1")}, row{"Ann Lee", []byte("2")}, row{"Zoë Ray", []byte("3")})
	const table = "Person,Photo\nAnn  Lee,1.jpg\nann lee,2.jpg\nZoë Ray,3.jpg"
	for given, files := range map[string]map[string]string{
		"":               {"portraits.csv": table, "1.jpg": "1", "2.jpg": "2", "3.jpg": "3"},
		"staff/who.csv":  {"staff/who.csv": table, "staff/1.jpg": "1", "staff/2.jpg": "2", "staff/3.jpg": "3"},
		"faces":          {"faces/metadata.csv": table, "faces/1.jpg": "1", "faces/2.jpg": "2", "faces/3.jpg": "3"},
		"who":            {"who/Ann Lee/a.jpg": "1", "who/Ann Lee/b/c.png": "2", "who/Zoe\u0308_Ray/a.jpg": "3"},
		"named":          {"named/ann-lee (1).jpg": "1", "named/ann_lee_0002.jpg": "2", "named/Ray, Zoë.jpg": "3"},
		"people.parquet": {"people.parquet": inTable},
	} {
		files["a.jpg"], files["a.txt"] = "A", "Lee waves"
		s := onDisk(t, Settings{Portraits: given}, files)
		people, notes, err := s.readPeople(t.Context())
		require.NoError(t, err, given)
		assert.Empty(t, notes)
		got := map[string]string{}
		for _, person := range people {
			for _, portrait := range person.Portraits {
				content, err := s.Open(t.Context(), portrait)
				require.NoError(t, err)
				got[person.Name] += string(content)
			}
		}
		assert.Equal(t, map[string]string{"Ann Lee": "12", "Zoë Ray": "3"}, got, given)
		items := list(t, s)
		require.Len(t, items, 1, "portraits are not photos to mine: "+given)
		assert.Equal(t, []string{"name:ann lee"}, items[0].Candidates)
	}
}

func TestPersonName(t *testing.T) {
	for label, want := range map[string]string{
		"Jean-Luc Picard 2": "Jean-Luc Picard", "martin_luther_king_jr": "Martin Luther King Jr",
		"Martin Luther King, Jr.": "Martin Luther King, Jr.", "Sally Ride - Copy (2)": "Sally Ride",
		"Ludwig van Beethoven-portrait": "Ludwig van Beethoven", "Elizabeth II": "Elizabeth II", "Cher": "Cher",
		"IMG_0001": "", "DSCF1234": "", "20240101_120000": "",
	} {
		assert.Equal(t, want, personName(label), label)
	}
}

func TestAliases(t *testing.T) {
	assert.Equal(t, []string{"Annie Li", "A. Lee", "Tom Ray Jr."}, splitAliases("['Annie Li', 'A. Lee']|Tom Ray, Jr."))
}

func TestPortraitsThatCannotBeUsedAreReported(t *testing.T) {
	s := onDisk(t, Settings{}, map[string]string{
		"a.jpg": "", "portraits.csv": "file_name,name\ngone.jpg,Ann Lee\n../out.jpg,Tom Ray\n,Zoë Ray",
	})
	assert.Contains(t, inspect(t, s), "not there, or are outside the folder: gone.jpg, ../out.jpg")

	files := map[string]string{"a.jpg": "", "p/IMG_1.jpg": "", "p/Ann Lee.jpg": "", "q/IMG_1.jpg": ""}
	assert.Contains(t, inspect(t, onDisk(t, Settings{Portraits: "p"}, files)), "named after nobody: p/IMG_1.jpg")
	for given, cause := range map[string]string{"q": "has no portraits", "r": "are gone or empty"} {
		_, err := onDisk(t, Settings{Portraits: given}, files).Inspect(t.Context())
		assert.ErrorContains(t, err, cause)
	}
}
