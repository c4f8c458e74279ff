package wikimedia

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"waldo/internal/source/commons/wikisim"
	"waldo/internal/source/fetch/paced"
)

// fakeBudget is a Budget that never waits, and remembers what it was told.
type fakeBudget struct {
	sync.Mutex
	pauses []time.Duration
	paused []string // the lane of each pause
	delays map[string]time.Duration
}

func (*fakeBudget) Enter(context.Context, paced.Lane) (func(), error) {
	return func() {}, nil
}

func (l *fakeBudget) Delay(_ context.Context, lane string, by time.Duration) (time.Duration, error) {
	l.Lock()
	defer l.Unlock()
	l.delays[lane] += by
	return 0, nil
}

func (l *fakeBudget) Pause(_ context.Context, lane string, length time.Duration) error {
	l.Lock()
	defer l.Unlock()
	l.pauses, l.paused = append(l.pauses, length), append(l.paused, lane)
	return nil
}

func clientFor(t *testing.T, commons, wikidata string) (*Client, *fakeBudget) {
	t.Helper()
	budget := &fakeBudget{delays: map[string]time.Duration{}}
	client, err := NewClient(Site{commons, wikidata, "tests@example.org", Published}, "secret-token", budget)
	require.NoError(t, err)
	client.HTTP.Retry = paced.RetryPolicy{Attempts: 4, Backoff: 10 * time.Millisecond, Stall: 30 * time.Second}
	return client, budget
}

func simulate(t *testing.T, wiki *wikisim.Wiki) (*Client, *wikisim.Server, *fakeBudget) {
	t.Helper()
	server := wikisim.Serve(wiki, wikisim.Behaviour{})
	t.Cleanup(server.Close)
	client, budget := clientFor(t, server.CommonsURL(), server.WikidataURL())
	return client, server, budget
}

const pixels = "\xff\xd8\xff pixels"

func text(content string) func() []byte { return func() []byte { return []byte(content) } }
