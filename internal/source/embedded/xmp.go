package embedded

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

// The namespaces of XMP.
const (
	rdf        = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	dublinCore = "http://purl.org/dc/elements/1.1/"
	photoshop  = "http://ns.adobe.com/photoshop/1.0/"
	exifSchema = "http://ns.adobe.com/exif/1.0/"
	tiffSchema = "http://ns.adobe.com/tiff/1.0/"
	xmpRights  = "http://ns.adobe.com/xap/1.0/rights/"
)

// A description holds properties, as attributes or as elements.
type description struct {
	Attributes []xml.Attr `xml:",any,attr"`
	Properties []property `xml:",any"`
}

type property struct {
	XMLName      xml.Name
	Text         string        `xml:",chardata"`
	Ordered      []string      `xml:"Seq>li"`
	Unordered    []string      `xml:"Bag>li"`
	Translations []translation `xml:"Alt>li"`
}

type translation struct {
	Language string `xml:"lang,attr"`
	Text     string `xml:",chardata"`
}

// ReadXMP reads a packet, or a .xmp file.
func ReadXMP(packet io.Reader) Fields {
	values := map[string]string{}
	decoder := xml.NewDecoder(packet)
	for {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name != (xml.Name{Space: rdf, Local: "Description"}) {
			continue
		}
		var d description
		// The properties before a fault are still good.
		_ = decoder.DecodeElement(&d, &start)
		for _, attribute := range d.Attributes {
			values[attribute.Name.Space+attribute.Name.Local] = strings.TrimSpace(attribute.Value)
		}
		for _, p := range d.Properties {
			values[p.XMLName.Space+p.XMLName.Local] = strings.TrimSpace(p.value())
		}
	}
	return Fields{
		Caption: cmp.Or(values[dublinCore+"description"], values[tiffSchema+"ImageDescription"]),
		Date:    cmp.Or(day(values[photoshop+"DateCreated"]), day(values[exifSchema+"DateTimeOriginal"])),
		Credit:  credit(values[dublinCore+"creator"], values[photoshop+"Credit"]),
		Rights:  cmp.Or(values[dublinCore+"rights"], values[xmpRights+"UsageTerms"]),
	}
}

// value prefers English, which is what captions are read in, and then the default language.
func (p property) value() string {
	for _, language := range []string{"en", "x-default", ""} {
		for _, t := range p.Translations {
			if strings.HasPrefix(strings.ToLower(t.Language), language) && strings.TrimSpace(t.Text) != "" {
				return t.Text
			}
		}
	}
	return cmp.Or(strings.Join(slices.Concat(p.Ordered, p.Unordered), ", "), p.Text)
}
