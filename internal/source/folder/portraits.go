package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"waldo/internal/caption"
	"waldo/internal/source"
	"waldo/internal/source/files"
	"waldo/internal/source/table"
)

// longestPersonName, in bytes, leaves room for a portrait's name in a row of an index.
const longestPersonName = 250

var portraitColumns = []table.Column{
	{Name: "image", Headings: append(slices.Clone(imageHeadings), "portrait"), Required: true, Image: true},
	{Name: "name", Headings: []string{"name", "person", "full_name", "person_name"}, Required: true},
	{Name: "aliases", Headings: []string{"aliases", "alias", "other_names"}},
}

// A portrait is a picture of a person, or only their name.
type portrait struct {
	entry
	person  string
	aliases []string
}

// readPeople finds the portraits, and says what it passed over. Portraits with one name are one person's.
func (s *Source) readPeople(ctx context.Context) (people []source.Person, notes []string, err error) {
	portraits, notes, err := s.findPortraits(ctx)
	if err != nil {
		return nil, nil, err
	}
	err = inParallel(ctx, portraits, func(ctx context.Context, p *portrait) error {
		if p.complete == nil || p.Name == "" {
			return nil
		}
		return p.complete(ctx, &p.Item)
	})
	position := map[string]int{}
	for _, p := range portraits {
		identity := caption.NameIdentity(p.person)
		if _, seen := position[identity]; !seen {
			position[identity] = len(people)
			people = append(people, source.Person{Known: caption.Known{Identity: identity, Name: p.person}})
		}
		person := &people[position[identity]]
		person.Aliases = append(person.Aliases, p.aliases...)
		p.Name = storableName(p.Name)
		if p.Name != "" {
			person.Portraits = append(person.Portraits, p.Image)
		}
	}
	return people, notes, err
}

func (s *Source) findPortraits(ctx context.Context) (portraits []portrait, notes []string, err error) {
	given := s.settings.Portraits
	if given == "" {
		c, err := s.contents(ctx, s.settings.root())
		if err != nil {
			return nil, nil, err
		}
		return s.firstPortraitsTable(ctx, c.named("portraits"))
	}
	file, err := s.files.Stat(ctx, given)
	if err == nil {
		return s.firstPortraitsTable(ctx, []files.File{file})
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if s.files.Gone(ctx, given) {
		return nil, nil, fmt.Errorf(`the portraits %s are gone or empty. Give their place with --portraits, `+
			`or --portraits "" for none`, given)
	}
	c, err := s.contents(ctx, given)
	if err != nil {
		return nil, nil, err
	}
	tables := c.named("portraits")
	if given != s.settings.root() {
		tables = append(tables, c.named("metadata")...)
	}
	if len(tables) > 0 {
		return s.firstPortraitsTable(ctx, tables)
	}
	return s.portraitFiles(ctx, given)
}

func (s *Source) firstPortraitsTable(
	ctx context.Context, tables []files.File,
) (portraits []portrait, notes []string, err error) {
	if len(tables) == 0 {
		return nil, nil, nil
	}
	if len(tables) > 1 {
		notes = append(notes, "Passing over "+s.names(tables[1:])+", since "+s.names(tables[:1])+" is read")
	}
	err = s.eachRow(ctx, tables[0], portraitColumns, func(file files.File, row table.Row) error {
		name := strings.Join(strings.Fields(caption.PlainText(storable(row.Cells["name"]))), " ")
		if len(caption.Words(name)) == 0 || len(name) > longestPersonName {
			return fmt.Errorf("%s line %d: the name is empty, or over %d bytes",
				s.name(file.Address), row.Line, longestPersonName)
		}
		aliases := splitAliases(storable(row.Cells["aliases"]))
		portraits = append(portraits, portrait{s.rowImage(file, row, portraitRow), name, aliases})
		return nil
	})
	return portraits, notes, err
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

// portraitFiles reads a folder that has a folder for each person, or files named after people, or both.
func (s *Source) portraitFiles(ctx context.Context, root string) (portraits []portrait, notes []string, err error) {
	var unnamed []files.File
	err = files.Walk(root, func(folder string) (subfolders []string, err error) {
		err = s.files.ReadDir(ctx, folder, func(file files.File) error {
			if file.IsDir {
				subfolders = append(subfolders, file.Address)
			}
			if file.IsDir || !isImage(file.Address) {
				return nil
			}
			relative, _ := files.Inside(root, file.Address)
			label, _, inFolder := strings.Cut(relative, "/")
			if !inFolder {
				label = stem(label)
			}
			p := portrait{person: personName(label)}
			if p.person == "" {
				unnamed = append(unnamed, file)
				return nil
			}
			file, err := s.files.Stamped(ctx, file)
			p.Name, p.Location, p.Stamp = relative, wholeFile(file.Address), file.Stamp
			portraits = append(portraits, p)
			return err
		})
		return subfolders, err
	})
	if err == nil && len(portraits) == 0 {
		err = fmt.Errorf("%s has no portraits. Name each file or subfolder after its person, as in Sally Ride.jpg",
			root)
	}
	if len(unnamed) > 0 {
		notes = append(notes, "Passing over portraits that are named after nobody: "+s.names(unnamed))
	}
	slices.SortFunc(portraits, func(a, b portrait) int { return strings.Compare(a.Name, b.Name) })
	return portraits, notes, err
}

var (
	// numbering is what tells one person's files apart: "_0001", " (2)", "-portrait", " copy".
	numbering  = regexp.MustCompile(`(?i)(?:[ _.-]*\(?\d+\)?|[ _-]+(?:copy|portrait|headshot))+$`)
	cameraName = regexp.MustCompile(`(?i)^(?:img|image|dsc[a-z]?|pxl|p|photo|scan|untitled|screenshot)$`)
	// surnameFirst is "Ride, Sally".
	surnameFirst = regexp.MustCompile(`^([^,]+), *([^,]+)$`)
	generation   = regexp.MustCompile(`(?i), *(?:jr|sr|ii|iii|iv)\.?$`)
)

// personName reads the name of a file or folder, such as sally_ride_2. It is empty for one that names nobody.
func personName(label string) string {
	name := numbering.ReplaceAllString(norm.NFC.String(storable(label)), "")
	// A hyphen is part of a name, unless nothing else separates its words.
	if !strings.ContainsAny(name, " _") {
		name = strings.ReplaceAll(name, "-", " ")
	}
	name = strings.Join(strings.Fields(strings.ReplaceAll(name, "_", " ")), " ")
	if !generation.MatchString(name) {
		name = surnameFirst.ReplaceAllString(name, "$2 $1")
	}
	if cameraName.MatchString(name) || len(caption.Words(name)) == 0 || len(name) > longestPersonName {
		return ""
	}
	if name == strings.ToLower(name) {
		return cases.Title(language.English).String(name)
	}
	return name
}
