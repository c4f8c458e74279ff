package wikimedia

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"waldo/internal/source/fetch/paced"
)

// BatchSize is the most titles or ids that one request may name.
const BatchSize = 50

// inBatches asks an API about titles or ids, as many at once as it takes. One bad page fails a whole request, so a
// failed batch is asked about by halves. It gives the keys that fail even alone, each with its error.
func inBatches[K comparable](
	ctx context.Context, c *Client, endpoint string, keys []K, ask func(*Client, []K) error,
) (map[K]error, error) {
	failed := map[K]error{}
	var bisect func(client *Client, keys []K) error
	bisect = func(client *Client, keys []K) error {
		err := ask(client, keys)
		if err == nil || !c.blamesPages(ctx, endpoint, err) {
			return err
		}
		if len(keys) == 1 {
			slog.Warn("the site fails every request about one page, which is set aside", "error", err)
			failed[keys[0]] = err
			return nil
		}
		for half := range slices.Chunk(keys, (len(keys)+1)/2) {
			// A half that fails is split again, so only a single key needs all its attempts.
			client := c
			if len(half) > 1 {
				client = c.withAttempts(2)
			}
			if err := bisect(client, half); err != nil {
				return err
			}
		}
		return nil
	}
	// When more pages than this all fail, the fault is the site's or the request's.
	const mostToBlame = 10
	for batch := range slices.Chunk(keys, BatchSize) {
		before := len(failed)
		if err := bisect(c, batch); err != nil {
			return nil, err
		}
		if len(batch) > mostToBlame && len(failed)-before == len(batch) && !unrenderable(failed[batch[0]]) {
			return nil, failed[batch[0]]
		}
	}
	return failed, nil
}

// blamesPages reports whether a request failed for what it asked about: the API answers a request about nothing else.
func (c *Client) blamesPages(ctx context.Context, endpoint string, err error) bool {
	if unrenderable(err) {
		return true
	}
	failed := errors.Is(err, ErrRefused) || errors.Is(err, paced.ErrUnanswered) || errors.Is(err, paced.ErrTooLong)
	return failed && !paced.IsBusy(err) && !unknownAction(err) && c.withAttempts(2).probe(ctx, endpoint) == nil
}

// unrenderable reports whether a file has no thumbnail of the width that was asked for.
func unrenderable(err error) bool { return hasCode(err, "urlparamnormal") }

func unknownAction(err error) bool { return hasCode(err, "badvalue") || hasCode(err, "unknown_action") }
