package export

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"reflect"
	"strings"
)

//go:embed croissant_context.json
var croissantContext []byte

const (
	parquetType = "application/x-parquet"
	imageSet    = "images"
)

type fileSet struct{ name, mediaType, pattern string }

// A node is an object of JSON-LD.
type node = map[string]any

func ref(id string) node { return node{"@id": id} }

// croissant is the export's metadata, in MLCommons' Croissant 1.0.
func (e Export) croissant(f format, identifier, attributionSHA256, recordsSHA256 string) node {
	distribution := []node{
		fileObject(attributionFile, "text/csv", attributionSHA256), fileObject(recordsFile, parquetType, recordsSHA256),
	}
	sets, photos := f.describe()
	for _, set := range sets {
		distribution = append(distribution, node{
			"@type": "cr:FileSet", "@id": set.name, "name": set.name,
			"encodingFormat": set.mediaType, "includes": set.pattern,
		})
	}

	var attribution []node
	for _, column := range attributionColumns {
		attribution = append(attribution, field("attribution/"+column, "sc:Text", recordsColumn(column)))
	}
	const aboutSamples = "Masked captions, their people, and the boxes that those are linked to. A person's box is " +
		"an index into boxes, whose bbox is x1, y1, x2, y2 in 0..1. The photo is in the given file."
	recordSets := []node{
		recordSet("samples", aboutSamples, recordFields(reflect.TypeFor[recordRow](), "samples", "")),
		recordSet("attribution", "The licence, author and page of each photo.", attribution),
	}
	if photos != nil {
		recordSets = append(recordSets, recordSet("photos", "The photo of each sample.", photos))
	}

	name, version, _ := strings.Cut(e.Name, "@v")
	return node{
		"@context":      json.RawMessage(croissantContext),
		"@type":         "sc:Dataset",
		"conformsTo":    "http://mlcommons.org/croissant/1.0",
		"name":          name,
		"version":       version + ".0.0",
		"identifier":    identifier,
		"url":           cmp.Or(e.URL, "urn:waldo:export:"+identifier),
		"creator":       node{"@type": "sc:Organization", "name": cmp.Or(e.Creator, "The curators of "+name)},
		"datePublished": e.Built,
		"description": "Photos of people, with name-masked captions and links from the names to boxes. " +
			"For research only; see " + datasheetFile + ".",
		"license":      "Each photo has its own licence, listed in " + attributionFile + ".",
		"distribution": distribution,
		"recordSet":    recordSets,
	}
}

func fileObject(path, mediaType, sha256 string) node {
	return node{
		"@type": "cr:FileObject", "@id": path, "name": path, "contentUrl": path,
		"encodingFormat": mediaType, "sha256": sha256,
	}
}

func recordSet(name, description string, fields []node) node {
	return node{
		"@type": "cr:RecordSet", "@id": name, "name": name, "description": description,
		"key": ref(name + "/id"), "field": fields,
	}
}

func field(id, dataType string, source node) node {
	name := id[strings.LastIndex(id, "/")+1:]
	return node{"@type": "cr:Field", "@id": id, "name": name, "dataType": dataType, "source": source}
}

func recordsColumn(column string) node {
	return node{"fileObject": ref(recordsFile), "extract": node{"column": column}}
}

// fieldName is a record field's name in every format.
func fieldName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("parquet"), ",")
	return name
}

var dataTypes = map[reflect.Kind]string{
	reflect.String: "sc:Text", reflect.Bool: "sc:Boolean", reflect.Int32: "sc:Integer", reflect.Int64: "sc:Integer",
	reflect.Float32: "sc:Float", reflect.Float64: "sc:Float",
}

// recordFields describes a struct: a whole row, or else the entries of one of its columns.
func recordFields(record reflect.Type, parent, column string) (fields []node) {
	for _, f := range reflect.VisibleFields(record) {
		name, value := fieldName(f), f.Type
		repeated := value.Kind() == reflect.Slice
		if repeated || value.Kind() == reflect.Pointer {
			value = value.Elem()
		}
		source := recordsColumn(cmp.Or(column, name))
		if column != "" {
			source["transform"] = node{"jsonPath": name}
		}
		described := field(parent+"/"+name, dataTypes[value.Kind()], source)
		if value.Kind() == reflect.Struct {
			// Croissant's loader reads lists of objects one level deep, which leaves out people's mentions.
			if f.Anonymous || column != "" {
				continue
			}
			delete(described, "source")
			delete(described, "dataType")
			described["subField"] = recordFields(value, parent+"/"+name, name)
		}
		if repeated {
			described["repeated"] = true
		}
		fields = append(fields, described)
	}
	return fields
}

func photoFields(id, image node) []node {
	return []node{field("photos/id", "sc:Text", id), field("photos/image", "sc:ImageObject", image)}
}

// photoFiles describes photos that are files of their own, whose paths give their ids by a pattern.
func photoFiles(pattern string) []node {
	from := func(property string) node {
		return node{"fileSet": ref(imageSet), "extract": node{"fileProperty": property}}
	}
	id := from("fullpath")
	id["transform"] = node{"regex": pattern}
	return photoFields(id, from("content"))
}
