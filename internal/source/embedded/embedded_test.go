package embedded

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const packet = `<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
  ps:DateCreated="1985-06-12T10:00:00.2001" ps:Credit="AP"/>
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:description><rdf:Alt>
<rdf:li xml:lang="x-default">Zoë winkt</rdf:li><rdf:li xml:lang="en-GB">Zoë &amp; Tom wave</rdf:li>
</rdf:Alt></dc:description>
<dc:creator><rdf:Seq><rdf:li>Ann Lee</rdf:li></rdf:Seq></dc:creator>
</rdf:Description></rdf:RDF></x:xmpmeta>`

func sized(content string, extra int) string {
	return string(binary.BigEndian.AppendUint16(nil, uint16(len(content)+extra))) + content
}

func iptcSegment(caption, rights string) string {
	records := "\x1c\x02\x78" + sized(caption, 0) + "\x1c\x02\x74" + sized(rights, 0)
	return "\xff\xed" + sized("Photoshop 3.0\x008BIM\x04\x04\x00\x00\x00\x00"+sized(records, 0), 2)
}

func jpeg(segments ...string) Fields {
	return Read(strings.NewReader("\xff\xd8" + strings.Join(segments, "") + "\xff\xda\x00\x02"))
}

func TestEachFieldComesFromTheFirstBlockThatHasIt(t *testing.T) {
	xmp := "\xff\xe1" + sized("http://ns.adobe.com/xap/1.0/\x00"+packet, 2)
	want := Fields{Caption: "Zoë & Tom wave", Date: "1985-06-12", Credit: "Ann Lee / AP", Rights: "CC0"}
	assert.Equal(t, want, jpeg(iptcSegment("Older words", "CC0"), xmp))

	const unknownType = "\x01\x0e\x00\x63\xff\xff\xff\xff1234"
	damagedEXIF := "\xff\xe1" + sized("Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01"+unknownType, 2)
	assert.Equal(t, want, jpeg(damagedEXIF, iptcSegment("Older words", "CC0"), xmp))
}

func TestIPTCWithNoStatedCharacterSet(t *testing.T) {
	for _, caption := range []string{"Zoë’s day", "Zo\xeb\x92s day"} {
		assert.Equal(t, "Zoë’s day", jpeg(iptcSegment(caption, "x")).Caption)
	}
}

func TestEXIFKeepsItsLinesAndAccents(t *testing.T) {
	for stored, want := range map[string]string{"Zoë\r\nwaves": "Zoë\r\nwaves", "Zo\xeb waves": "Zoë waves"} {
		entry := "\x01\x0e\x00\x02\x00\x00" + sized(stored, 1)[:2] + "\x00\x00\x00\x1a"
		block := "Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01" + entry + "\x00\x00\x00\x00" + stored + "\x00"
		assert.Equal(t, want, jpeg("\xff\xe1"+sized(block, 2)).Caption)
	}
}

func TestAnUnsetClockGivesNoDate(t *testing.T) {
	for _, date := range []string{"0000:00:00 00:00:00", "1970:01:01 00:00:07", "1980:01:01 12:00:00", "    :  :  "} {
		assert.Empty(t, day(date), date)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"", "\x89PNG", "II*\x00\x08", "\xff\xd8" + iptcSegment("a", "b")[:30]} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		assert.NotPanics(t, func() { Read(strings.NewReader(file)) })
	})
}
