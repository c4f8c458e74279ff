package wikisim

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var entityID = regexp.MustCompile(`^[QM][1-9]\d*$`)

// entities answers wbgetentities, for Wikidata's items and Commons' files.
func (w *Wiki) entities(form url.Values) object {
	q := query{form: form}
	if len(q.values("ids")) > mostValues || len(q.values("titles")) > mostValues {
		return apiError("toomanyvalues", nil)
	}
	found := object{}
	for _, id := range q.values("ids") {
		if !entityID.MatchString(id) {
			return apiError("no-such-entity", object{"id": id})
		}
		if item := w.Items[id]; item != nil && item.Breaks {
			return apiError(internalError, nil)
		}
		found[id] = w.entity(id)
	}
	for i, title := range q.values("titles") {
		key, entity := strconv.Itoa(-1-i), object{"site": "commonswiki", "title": title, "missing": ""}
		for id, item := range w.Items {
			if item.Sitelink == title {
				key, entity = id, w.entity(id)
			}
		}
		found[key] = entity
	}
	return object{"entities": found, "success": 1}
}

func (w *Wiki) entity(id string) object {
	missing := object{"id": id, "missing": ""}
	if page, isFile := strings.CutPrefix(id, "M"); isFile {
		number, _ := strconv.ParseInt(page, 10, 64)
		f := w.Files[number]
		if f == nil || f.Caption == "" && f.Depicts == nil {
			return missing
		}
		return object{
			"id":         id,
			"labels":     terms(map[string]string{"en": f.Caption}),
			"statements": claims(map[string][]string{"P180": f.Depicts}),
		}
	}
	item := w.Items[id]
	switch {
	case item == nil:
		return missing
	case item.MergedTo != "":
		return w.entity(item.MergedTo)
	}
	var aliases []object
	for _, alias := range item.Aliases {
		aliases = append(aliases, object{"language": "en", "value": alias})
	}
	return object{
		"id": id, "labels": terms(item.Labels), "aliases": object{"en": aliases}, "claims": claims(item.Claims),
		"descriptions": terms(map[string]string{"en": item.Description}),
		"sitelinks":    object{"commonswiki": object{"site": "commonswiki", "title": item.Sitelink}},
	}
}

// PHP writes an empty object as a list.
func phpObject(o object) any {
	if len(o) == 0 {
		return []any{}
	}
	return o
}

func terms(byLanguage map[string]string) any {
	all := object{}
	for language, value := range byLanguage {
		if value != "" {
			all[language] = object{"language": language, "value": value}
		}
	}
	return phpObject(all)
}

var rankedValue = regexp.MustCompile(`^(.*?)(?: (preferred|deprecated))?$`)

func claims(byProperty map[string][]string) any {
	all := object{}
	for property, values := range byProperty {
		var statements []object
		for _, text := range values {
			parts := rankedValue.FindStringSubmatch(text)
			value := object{"value": parts[1], "type": "string"}
			snak := object{"snaktype": "value", "property": property, "datavalue": value}
			if entityID.MatchString(parts[1]) {
				value["value"], value["type"] = object{"entity-type": "item", "id": parts[1]}, "wikibase-entityid"
			} else if parts[1] == "" {
				snak = object{"snaktype": "novalue", "property": property}
			}
			statements = append(statements, object{"mainsnak": snak, "rank": cmp.Or(parts[2], "normal")})
		}
		if statements != nil {
			all[property] = statements
		}
	}
	return phpObject(all)
}
