package source

import (
	"context"

	"waldo/internal/caption"
)

// Each visits the items of an exhaustive source that lists them with their descriptions, with the people whom each may
// name. It needs no catalog.
func Each(ctx context.Context, from Source, visit func(item Item, known []caption.Known) error) error {
	people := map[string]caption.Known{}
	_, err := from.List(ctx, func(page Page) error {
		for _, person := range page.People {
			people[person.Identity] = person.Known
		}
		for _, item := range page.Items {
			var known []caption.Known
			for _, identity := range item.Candidates {
				known = append(known, people[identity])
			}
			if err := visit(item, known); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}
