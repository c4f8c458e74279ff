package export

import (
	"archive/tar"
	"context"
	"encoding/json"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"waldo/internal/dataset"
)

// A webDataset is tar files, which need no index: their names give the split and the count.
//
// Hugging Face Datasets takes the types of every split's records from the first five records of one split. It fails on
// any field that is null, empty or a whole number in all five and something else later. So each split begins with
// samples that fill every field between them, and fractions are always written with a point.
type webDataset struct {
	padded map[string]annotations // by sample id
}

func newWebDataset(
	ctx context.Context, source dataset.Source,
) (f webDataset, leading map[string][]dataset.Sample, err error) {
	leading = map[string][]dataset.Sample{}
	for _, split := range dataset.Splits {
		leading[split], err = fullestSamples(ctx, source, split)
		if err != nil {
			return f, nil, err
		}
	}
	return webDataset{padLists(leading)}, leading, nil
}

// fullestSamples gives the few samples of a split that fill every field which any of its samples fills.
func fullestSamples(ctx context.Context, source dataset.Source, split string) (chosen []dataset.Sample, err error) {
	filled := fieldSet{}
	err = dataset.Each(ctx, source, split, func(s *dataset.Sample) error {
		own, before := filledFields(*s), len(filled)
		maps.Copy(filled, own)
		if len(filled) > before {
			chosen = append(chosen, *s)
		}
		return nil
	})
	for i := len(chosen) - 1; i >= 0; i-- {
		others := slices.Delete(slices.Clone(chosen), i, i+1)
		if len(filledFields(others...)) == len(filled) {
			chosen = others
		}
	}
	return chosen, err
}

// padLists gives a split's first record a true entry in each list that only other splits fill. Held-out splits, for
// one, have no sample with an `unlike`.
func padLists(leading map[string][]dataset.Sample) map[string]annotations {
	padded := map[string]annotations{}
	for _, split := range dataset.Splits {
		if len(leading[split]) == 0 {
			continue
		}
		own, first := filledFields(leading[split]...), annotate(&leading[split][0])
		for _, other := range dataset.Splits {
			theirs := filledFields(leading[other]...)
			if theirs[".unlike[]"] && !own[".unlike[]"] {
				// No person is in two splits.
				first.Unlike = []string{leading[other][0].ID}
			}
			if theirs[".subsets[]"] && !own[".subsets[]"] {
				first.Subsets = []string{"all"}
			}
		}
		padded[first.ID] = first
	}
	return padded
}

// A fieldSet has paths such as .people[].box.
type fieldSet map[string]bool

func filledFields(samples ...dataset.Sample) fieldSet {
	filled := fieldSet{}
	for i := range samples {
		typedJSON(reflect.ValueOf(annotate(&samples[i])), "", filled)
	}
	return filled
}

// typedJSON gives a record's value in a form whose JSON shows its types, and notes the fields that are filled.
func typedJSON(value reflect.Value, path string, filled fieldSet) any {
	switch value.Kind() {
	case reflect.Pointer:
		if value.IsNil() {
			return nil
		}
		return typedJSON(value.Elem(), path, filled)
	case reflect.Struct:
		object := map[string]any{}
		for field, content := range value.Fields() {
			object[fieldName(field)] = typedJSON(content, path+"."+fieldName(field), filled)
		}
		return object
	case reflect.Slice:
		list := make([]any, value.Len())
		for i := range list {
			list[i] = typedJSON(value.Index(i), path+"[]", filled)
		}
		return list
	}
	filled[path] = true
	if !value.CanFloat() {
		return value.Interface()
	}
	number := strconv.FormatFloat(value.Float(), 'f', -1, value.Type().Bits())
	if !strings.Contains(number, ".") {
		number += ".0"
	}
	return json.Number(number)
}

func (webDataset) paths(p part, _ *dataset.Sample) []string {
	return []string{p.split + "/" + p.String() + ".tar"}
}

func (f webDataset) write(ctx context.Context, to Destination, p part, items iterItems) error {
	return to.Save(ctx, f.paths(p, nil)[0], func(w io.Writer) error {
		archive := tar.NewWriter(w)
		err := items(func(some []item) error {
			for i := range some {
				if err := f.add(archive, &some[i]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		return archive.Close()
	})
}

func (f webDataset) add(archive *tar.Writer, it *item) error {
	record, padded := f.padded[it.ID]
	if !padded {
		record = annotate(&it.Sample)
	}
	encoded, err := json.Marshal(typedJSON(reflect.ValueOf(record), "", fieldSet{}))
	if err != nil {
		return err
	}
	for _, member := range []struct {
		extension string
		content   []byte
	}{{".jpg", it.jpeg}, {".json", encoded}, {".f16", it.Features}} {
		header := tar.Header{Name: it.ID + member.extension, Mode: 0o644, Size: int64(len(member.content))}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(member.content); err != nil {
			return err
		}
	}
	return nil
}

func (webDataset) indexes(context.Context, dataset.Source) []file { return nil }

// Croissant's loader cannot open a set of archives, so no record set has the photos.
func (webDataset) describe() (sets []fileSet, photos []node) {
	return []fileSet{{"shards", "application/x-tar", "*/*.tar"}}, nil
}
