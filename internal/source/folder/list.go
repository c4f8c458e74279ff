package folder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"waldo/internal/caption"
	"waldo/internal/dataset"
	"waldo/internal/dataset/drop"
	"waldo/internal/servers/parallel"
	"waldo/internal/source"
	"waldo/internal/source/embedded"
	"waldo/internal/source/fetch"
	"waldo/internal/store/blob"
)

const (
	pageSize = 1000
	// filesAtOnce hides the time that a bucket or a file server takes to answer.
	filesAtOnce = 16
)

// List records all the people, and then all the photos.
func (s *Source) List(ctx context.Context, record source.Recorder) (done bool, err error) {
	l := &lister{Source: s, record: record, seed: maphash.MakeSeed()}
	l.seen, l.repeats = map[uint64]struct{}{}, map[string]int{}
	err = l.list(ctx)
	if err == nil || l.catalogFailed || ctx.Err() != nil || errors.Is(err, blob.ErrUnanswered) {
		return err == nil, err
	}
	return false, source.PermanentError{Err: fmt.Errorf("the source cannot be read on this worker: %w", err)}
}

// A lister turns what a source holds into pages.
type lister struct {
	*Source
	record source.Recorder
	// catalogFailed tells an error in recording or recalling from one in the source.
	catalogFailed bool

	people    []source.Person
	bySurname map[string][]int
	portraits map[string]bool // by location

	pending  []entry
	position int64
	// Names are remembered as hashes, which take a few bytes each.
	seed    maphash.Seed
	seen    map[uint64]struct{}
	repeats map[string]int
}

// An entry is an item on its way into a page.
type entry struct {
	source.Item
	// complete does the part that waits on a disk or a bucket, if there is one.
	complete func(ctx context.Context, item *source.Item) error
}

func (l *lister) list(ctx context.Context) error {
	found, err := l.survey(ctx)
	if err != nil {
		return err
	}
	if err := l.listPeople(ctx); err != nil {
		return err
	}
	for _, file := range found.tables {
		if err := l.listTable(ctx, file); err != nil {
			return err
		}
	}
	for _, file := range found.shards {
		if err := l.listShard(ctx, file); err != nil {
			return err
		}
	}
	for _, folder := range found.photoFolders {
		if err := l.listPhotos(ctx, folder); err != nil {
			return err
		}
	}
	return l.flush(ctx)
}

func (l *lister) listPeople(ctx context.Context) (err error) {
	l.people, _, err = l.readPeople(ctx)
	if err != nil {
		return err
	}
	l.bySurname, l.portraits = map[string][]int{}, map[string]bool{}
	for i, person := range l.people {
		for _, surname := range caption.Surnames(person.Known) {
			l.bySurname[surname] = append(l.bySurname[surname], i)
		}
		for _, portrait := range person.Portraits {
			l.portraits[portrait.Location] = true
		}
	}
	for some := range slices.Chunk(l.people, pageSize) {
		if err := l.save(source.Page{People: some}); err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) save(page source.Page) error {
	err := l.record(page)
	l.catalogFailed = err != nil
	return err
}

// recall visits the items that an earlier listing read from files that are still the same.
func (l *lister) recall(ctx context.Context, versions []string, visit func(source.Item) error) error {
	if l.id == 0 || len(versions) == 0 {
		return nil
	}
	err := l.catalog.EachRead(ctx, l.id, versions, visit)
	l.catalogFailed = err != nil
	return err
}

func (l *lister) add(ctx context.Context, e entry) error {
	l.pending = append(l.pending, e)
	if len(l.pending) < pageSize {
		return nil
	}
	return l.flush(ctx)
}

func (l *lister) flush(ctx context.Context) error {
	err := inParallel(ctx, l.pending, func(ctx context.Context, e *entry) error {
		if e.complete == nil {
			return nil
		}
		return e.complete(ctx, &e.Item)
	})
	if err != nil {
		return err
	}
	items := make([]source.Item, len(l.pending))
	for i, e := range l.pending {
		items[i] = l.finish(e.Item)
	}
	l.pending = l.pending[:0]
	return l.save(source.Page{Items: items})
}

func inParallel[T any](ctx context.Context, all []T, work func(context.Context, *T) error) error {
	each := func(ctx context.Context, i int) error { return work(ctx, &all[i]) }
	return parallel.Each(ctx, filesAtOnce, len(all), each)
}

// finish adds what depends on the other items, the people and the settings.
func (l *lister) finish(item source.Item) source.Item {
	l.position++
	item.Name = storableName(item.Name)
	item.Key = l.key(storableName(cmp.Or(item.Key, item.Name)))
	item.Position, item.Described = l.position, true
	item.Dropped = l.keep.First(caption.Screen(item.Name, ""), caption.Screen("", item.Reading.Date))
	if item.Location == "" {
		item.Dropped = drop.ForbiddenPath
	}
	item.Candidates = l.candidates(item.Description)
	inputs := []any{item.Description, item.Dropped, item.Attribution.License, item.Attribution.Artist, item.Candidates}
	// A host that was refused may be allowed now.
	if fetch.IsURL(item.Location) {
		inputs = append(inputs, l.settings.AllowHosts)
	}
	if item.Reading.Failure != "" {
		inputs = append(inputs, item.Reading.Failure)
	}
	item.Revision = digest(inputs...)
	return item
}

// key is a name, numbered if an earlier item has that too.
func (l *lister) key(name string) string {
	key := name
	for {
		hash := maphash.String(l.seed, key)
		if _, taken := l.seen[hash]; !taken {
			l.seen[hash] = struct{}{}
			return key
		}
		l.repeats[name]++
		key = fmt.Sprintf("%s#%d", name, l.repeats[name]+1)
	}
}

// candidates are the people whose surname is in a caption.
func (l *lister) candidates(description string) (identities []string) {
	if len(l.people) == 0 {
		return nil
	}
	var named []int
	for _, word := range caption.Words(caption.PlainText(description)) {
		named = append(named, l.bySurname[word]...)
	}
	slices.Sort(named)
	for _, i := range slices.Compact(named) {
		identities = append(identities, l.people[i].Identity)
	}
	return identities
}

func describe(item *source.Item, f embedded.Fields) {
	item.Description, item.Reading.Date = storable(f.Caption), storable(f.Date)
	item.Attribution = dataset.Attribution{License: storable(f.Rights), Artist: storable(f.Credit)}
}

// storable leaves out what Postgres refuses in a text. A text that is cut is still far too long to be a caption.
func storable(text string) string {
	const longest = 200_000
	text = text[:min(len(text), longest)]
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\ufffd")
}

// storableName also keeps names apart, and within the 2,700 bytes that a row of a Postgres index may have.
func storableName(name string) string {
	const longest = 2000
	if storable(name) != name {
		name = strconv.Quote(name)
	}
	if len(name) <= longest {
		return name
	}
	cut := longest / 2
	for !utf8.RuneStart(name[cut]) {
		cut--
	}
	return name[:cut] + "…" + digest(name)
}

func digest(values ...any) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", values)))
}

// readerVersion changes whenever the same file could give another description.
const readerVersion = "1"

// version stands for what was read from some files with the source's settings.
func (s *Source) version(addressesAndStamps ...string) string {
	return digest(readerVersion, s.settings.CaptionColumn, s.settings.Encoding, addressesAndStamps)
}
