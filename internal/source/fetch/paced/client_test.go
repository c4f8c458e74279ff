package paced

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The client's retries are tested through its two users, on their simulated servers.

func TestRetryAfter(t *testing.T) {
	read := func(value string) time.Duration {
		return Answer{Header: http.Header{"Retry-After": {value}}}.RetryAfter()
	}
	for value, want := range map[string]time.Duration{
		"5": 5 * time.Second, "0.25": time.Second / 4, "": 0, "-1": 0, "soon": 0, "NaN": 0, "1e99": 24 * time.Hour,
	} {
		assert.Equal(t, want, read(value), value)
	}
	assert.InDelta(t, time.Hour, read(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)), float64(time.Minute))
}

func TestALocalBudgetHoldsBackOnlyWhatItIsToldTo(t *testing.T) {
	ctx, budget := t.Context(), &LocalBudget{}
	enter := func(name string, spacing time.Duration) error {
		leave, err := budget.Enter(ctx, Lane{Name: name, Slots: 1, Spacing: spacing, LongestWait: time.Minute})
		if err == nil {
			leave()
		}
		return err
	}
	require.NoError(t, enter("spaced", time.Hour))
	require.NoError(t, budget.Pause(ctx, "paused", time.Hour))
	_, err := budget.Delay(ctx, "delayed", time.Hour)
	require.NoError(t, err)
	for _, name := range []string{"spaced", "paused", "delayed"} {
		require.ErrorIs(t, enter(name, 0), ErrPaused, name)
	}
	require.NoError(t, enter("other", 0))
	require.NoError(t, budget.Pause(ctx, "", time.Hour))
	assert.ErrorIs(t, enter("other", 0), ErrPaused)
}

func TestASlowAnswerLengthensTheInterval(t *testing.T) {
	const ms = time.Millisecond
	lane := Lane{Slots: 1, Spacing: 300 * ms, SlowPause: 5000 * ms}
	for took, want := range map[time.Duration]time.Duration{
		10 * ms: 300 * ms, 900 * ms: 900 * ms, 1100 * ms: 6100 * ms,
	} {
		assert.Equal(t, want, lane.Interval(took))
	}
}
