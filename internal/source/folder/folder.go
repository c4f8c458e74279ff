// Package folder reads captioned photos and portraits from a folder in the Hugging Face image-folder convention.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"waldo/internal/caption"
	"waldo/internal/dataset/drop"
	"waldo/internal/photo"
	"waldo/internal/source"
	"waldo/internal/source/table"
)

// A Folder is a source whose tables have been found.
type Folder struct {
	Path                string
	metadata, portraits string
}

// Open finds a folder's tables. The portraits are optional.
func Open(path string) (*Folder, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(absolute)
	if err != nil {
		return nil, fmt.Errorf("cannot read the folder %s: %w", path, errors.Unwrap(err))
	}
	f := &Folder{Path: absolute}
	for stem, found := range map[string]*string{"metadata": &f.metadata, "portraits": &f.portraits} {
		for _, entry := range entries {
			names := []string{stem + ".jsonl", stem + ".csv", stem + ".tsv"}
			if !slices.Contains(names, strings.ToLower(entry.Name())) {
				continue
			}
			if *found != "" {
				return nil, fmt.Errorf("%s has both %s and %s. Remove one", path, filepath.Base(*found), entry.Name())
			}
			*found = filepath.Join(absolute, entry.Name())
		}
	}
	if f.metadata == "" {
		return nil, fmt.Errorf(
			"%s has no metadata.jsonl or metadata.csv. Add one with the columns file_name and caption",
			path,
		)
	}
	return f, nil
}

// Check reads both tables through, and reports the first fault.
func (f *Folder) Check() error {
	if _, err := f.People(); err != nil {
		return err
	}
	rows := 0
	if err := f.eachRow(func(table.Row) error { rows++; return nil }); err != nil {
		return err
	}
	if rows == 0 {
		return fmt.Errorf("%s lists no photo", f.metadata)
	}
	return nil
}

// locate finds an image file that a table names. It has no location where the name leads out of the folder.
func (f *Folder) locate(name string) source.Image {
	p := source.Image{Name: name}
	relative := strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), f.Path+"/")
	if relative != "" && !filepath.IsLocal(relative) {
		return p
	}
	p.Location = filepath.Join(f.Path, relative)
	if info, err := os.Stat(p.Location); err == nil {
		p.Stamp = fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
	}
	return p
}

// People reads the portraits table. Rows with one name are one person.
func (f *Folder) People() ([]source.Person, error) {
	if f.portraits == "" {
		return nil, nil
	}
	var people []source.Person
	position := map[string]int{}
	columns := table.Columns{Required: []string{"file_name", "name"}, Optional: []string{"aliases"}}
	err := table.Read(f.portraits, columns, func(row table.Row) error {
		name := strings.Join(strings.Fields(caption.PlainText(row.Cells["name"])), " ")
		if len(caption.Words(name)) == 0 {
			return fmt.Errorf("%s line %d: the name is empty", filepath.Base(f.portraits), row.Line)
		}
		identity := caption.NameIdentity(name)
		if _, seen := position[identity]; !seen {
			position[identity] = len(people)
			people = append(people, source.Person{Known: caption.Known{Identity: identity, Name: name}})
		}
		person := &people[position[identity]]
		person.Aliases = append(person.Aliases, splitAliases(row.Cells["aliases"])...)
		if file := row.Cells["file_name"]; file != "" {
			person.Portraits = append(person.Portraits, f.locate(file))
		}
		return nil
	})
	return people, err
}

// splitAliases reads a list, however it is separated or bracketed. The comma before "Jr." separates nothing.
func splitAliases(cell string) []string {
	cell = strings.NewReplacer(", Jr", " Jr", ", Sr", " Sr").Replace(cell)
	var aliases []string
	for _, alias := range strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune("\n|;,", r) }) {
		alias = strings.Trim(alias, ` []"'`)
		if alias != "" {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}

// A Photo is a row of the metadata table.
type Photo struct {
	source.Image                   // its key is its name, numbered if an earlier row has that too
	Caption, Date, Licence, Credit string
	Dropped                        drop.Reason
	// Candidates are the people whose surname is in the caption.
	Candidates []caption.Known
}

func (f *Folder) eachRow(visit func(table.Row) error) error {
	columns := table.Columns{
		Required: []string{"file_name", "caption"},
		Optional: []string{"date", "license", "credit"},
	}
	return table.Read(f.metadata, columns, visit)
}

// Photos visits the metadata table's rows in order.
func (f *Folder) Photos(people []source.Person, visit func(Photo) error) error {
	bySurname := map[string][]int{}
	for i, person := range people {
		for _, surname := range caption.Surnames(person.Known) {
			bySurname[surname] = append(bySurname[surname], i)
		}
	}
	uses := map[string]int{}
	return f.eachRow(func(row table.Row) error {
		cells := row.Cells
		p := Photo{
			Image:   f.locate(cells["file_name"]),
			Caption: cells["caption"], Date: cells["date"], Licence: cells["license"], Credit: cells["credit"],
		}
		p.Key = p.Name
		uses[p.Name]++
		if uses[p.Name] > 1 {
			p.Key = fmt.Sprintf("%s#%d", p.Name, uses[p.Name])
		}
		p.Dropped = caption.Screen(p.Name, p.Date)
		if p.Location == "" {
			p.Dropped = drop.ForbiddenPath
		}
		var named []int
		for _, word := range caption.Words(caption.PlainText(p.Caption)) {
			named = append(named, bySurname[word]...)
		}
		slices.Sort(named)
		for _, i := range slices.Compact(named) {
			p.Candidates = append(p.Candidates, people[i].Known)
		}
		return visit(p)
	})
}

// Read gives an image's bytes, or fs.ErrNotExist where the path is no regular file.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG),
		err == nil && !info.Mode().IsRegular():
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case info.Size() > photo.MaxBytes:
		return nil, photo.ErrTooLarge
	}
	return os.ReadFile(path)
}
