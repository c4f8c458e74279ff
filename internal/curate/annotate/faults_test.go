package annotate

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/dataset/drop"
	"waldo/internal/model/torch"
)

func TestAnImageThatCrashesTheWorkerIsSetAside(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addPortrait("a", "a")
	f.addPhoto("a", "ax")
	f.addPhoto("a", "z")
	f.addPhoto("a", "xa")
	f.models.trouble = func(people string) error {
		if people == "z" {
			panic("crash")
		}
		return nil
	}
	for range 1 + mostCrashes {
		require.Panics(t, func() { _ = f.Annotate(t.Context()) })
		f.Retried = true
	}
	require.NoError(t, f.Annotate(t.Context()))
	assert.Equal(t, []string{"0", "not_linked_yet", "1"}, f.outcomes())
	assert.Equal(t, errCrashes.Error(), f.summaries()[1].Failure)
	assert.Empty(t, f.summaries()[1].Dropped)

	f.models.trouble = func(string) error { return nil }
	f.mine()
	assert.Equal(t, "no_face_near_enough", f.outcomes()[1])
}

func TestAGPUFaultIsNotHeldAgainstAnImage(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addPortrait("a", "a")
	f.addPhoto("a", "ax")
	for _, failing := range []string{"ax", "a"} {
		f.models.trouble = func(people string) error {
			if people == failing {
				return fmt.Errorf("%w: out of memory", torch.ErrGPU)
			}
			return nil
		}
		for range 2 * mostCrashes {
			require.ErrorIs(t, f.Annotate(t.Context()), torch.ErrGPU)
			f.Retried = true
		}
		assert.Empty(t, f.summaries()[0].Failure)
	}
	f.models.trouble = func(string) error { return nil }
	f.link()
	assert.Equal(t, []string{"0"}, f.outcomes())
}

func TestAPortraitThatFailsIsTriedAgainByTheNextMine(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addPortrait("a", "a")
	f.addPhoto("a", "ax")
	f.models.trouble = func(people string) error { return map[string]error{"a": errors.New("no memory")}[people] }
	f.mine()
	assert.Equal(t, []string{"unusable_portrait"}, f.outcomes())
	portraits, err := f.Catalog.Portraits(t.Context(), f.Mine.CollectionID, "a")
	require.NoError(t, err)
	assert.Equal(t, drop.FailedPortrait, portraits[0].Dropped)

	f.models.trouble = func(string) error { return nil }
	f.mine()
	assert.Equal(t, []string{"0"}, f.outcomes())
}
