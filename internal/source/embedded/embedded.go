// Package embedded reads the caption, date, credit and rights that photo software writes into an image, or beside it.
package embedded

import (
	"bytes"
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bep/imagemeta"
	"golang.org/x/text/encoding/charmap"
)

// Fields describe a photo. Any may be empty.
type Fields struct{ Caption, Date, Credit, Rights string }

// Or fills the empty fields from another description.
func (f Fields) Or(other Fields) Fields {
	return Fields{
		cmp.Or(f.Caption, other.Caption), cmp.Or(f.Date, other.Date),
		cmp.Or(f.Credit, other.Credit), cmp.Or(f.Rights, other.Rights),
	}
}

// Read takes each field from XMP, IPTC or EXIF, in that order. A block that is damaged gives what it can.
func Read(image io.ReadSeeker) Fields {
	format := sniff(image)
	var xmp Fields
	iptc, exif := tags{}, tags{}
	decode := func(sources imagemeta.Source) error {
		if _, err := image.Seek(0, io.SeekStart); err != nil {
			return err
		}
		_, err := imagemeta.Decode(imagemeta.Options{
			R: image, ImageFormat: format, Sources: sources, LimitTagSize: 1<<16 - 1,
			ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return slices.Contains(wantedTags, tag.Tag) },
			HandleTag: func(tag imagemeta.TagInfo) error {
				if tag.Source == imagemeta.IPTC {
					iptc[tag.Tag] = iptcText(text(tag.Value))
				} else {
					exif[tag.Tag] = cmp.Or(exif[tag.Tag], text(tag.Value))
				}
				return nil
			},
			HandleXMP: func(packet io.Reader) error {
				xmp = xmp.Or(ReadXMP(packet))
				_, err := io.Copy(io.Discard, packet)
				return err
			},
		})
		return err
	}
	// A fault in one block ends the reading, and it is mostly cameras' EXIF that has one.
	if decode(imagemeta.XMP|imagemeta.IPTC|imagemeta.EXIF) != nil {
		_ = decode(imagemeta.XMP | imagemeta.IPTC)
	}
	inEXIF := func(tag string) string { return exifText(image, exif[tag]) }
	return xmp.Or(Fields{
		iptc["Caption-Abstract"], day(iptc["DateCreated"]), credit(iptc["By-line"], iptc["Credit"]),
		iptc["CopyrightNotice"],
	}).Or(Fields{inEXIF("ImageDescription"), day(exif["DateTimeOriginal"]), inEXIF("Artist"), inEXIF("Copyright")})
}

type tags map[string]string

var wantedTags = []string{
	"CodedCharacterSet", "Caption-Abstract", "DateCreated", "By-line", "Credit", "CopyrightNotice",
	"ImageDescription", "DateTimeOriginal", "Artist", "Copyright",
}

// sniff goes by the content, since an extension is often wrong.
func sniff(image io.Reader) imagemeta.ImageFormat {
	start := make([]byte, 12)
	_, _ = io.ReadFull(image, start)
	switch {
	case bytes.HasPrefix(start, []byte("\x89PNG")):
		return imagemeta.PNG
	case string(start[8:]) == "WEBP":
		return imagemeta.WebP
	case bytes.HasPrefix(start, []byte("II*")), bytes.HasPrefix(start, []byte("MM\x00")):
		return imagemeta.TIFF
	case string(start[4:8]) == "ftyp":
		return imagemeta.HEIF
	default:
		return imagemeta.JPEG
	}
}

func text(value any) string {
	if items, ok := value.([]string); ok {
		return strings.Join(items, ", ")
	}
	single, _ := value.(string)
	return strings.TrimSpace(single)
}

// iptcText corrects the library, which reads IPTC with no stated character set as Latin-1.
func iptcText(latin string) string {
	raw, err := charmap.ISO8859_1.NewEncoder().String(latin)
	if err != nil {
		return latin
	}
	// The library has taken the second byte of a last "à" for a space.
	if strings.HasSuffix(raw, "\xc3") && utf8.ValidString(raw+"\xa0") {
		raw += "\xa0"
	}
	return unmarkedText(raw)
}

// exifText looks a value up again at the start of the file. The library leaves out line breaks, which joins words, and
// replaces the bytes that are not UTF-8.
func exifText(image io.ReadSeeker, printable string) string {
	const searched, longest = 64 << 10, 4000
	if printable == "" || len(printable) > longest || !utf8.ValidString(printable) {
		return printable
	}
	_, _ = image.Seek(0, io.SeekStart)
	start, _ := io.ReadAll(io.LimitReader(image, searched))
	if bytes.Contains(start, []byte(printable)) {
		return printable
	}
	characters := strings.Split(printable, "")
	for i, character := range characters {
		characters[i] = regexp.QuoteMeta(character)
	}
	raw := regexp.MustCompile(strings.Join(characters, `[\t\r\n]*`)).Find(start)
	return cmp.Or(unmarkedText(string(raw)), printable)
}

// unmarkedText follows the Metadata Working Group's guidelines: text is UTF-8 if it can be, and else Windows-1252.
func unmarkedText(raw string) string {
	if utf8.ValidString(raw) {
		return raw
	}
	decoded, _ := charmap.Windows1252.NewDecoder().String(raw)
	return decoded
}

// day leaves out the time, whose fractions could pass for a year, and the dates of a camera whose clock was never set.
func day(date string) string {
	date = strings.ReplaceAll(date[:min(len(date), len("2006:01:02"))], ":", "-")
	if slices.Contains([]string{"0000-00-00", "1970-01-01", "1980-01-01"}, date) {
		return ""
	}
	return strings.Trim(date, " -")
}

// credit names the photographer and the agency, as a newspaper does.
func credit(creator, provider string) string {
	if creator == "" || provider == "" || strings.Contains(provider, creator) {
		return cmp.Or(provider, creator)
	}
	return creator + " / " + provider
}
