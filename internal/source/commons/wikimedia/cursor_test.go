package wikimedia

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALoopThroughSeveralTokensEnds(t *testing.T) {
	const length = 5
	for _, closing := range []string{``, `"batchcomplete": true,`} {
		requests := 0
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests++
			assert.Empty(t, r.FormValue(earlierKey))
			at, _ := strconv.Atoi(r.FormValue("gcmcontinue"))
			fmt.Fprintf(w, `{%s "continue": {"gcmcontinue": %d}}`, closing, at%length+1)
		}))
		t.Cleanup(server.Close)
		client, _ := clientFor(t, server.URL, server.URL)
		var listing Listing
		var err error
		for err == nil && requests < 100 {
			listing, err = client.Members(t.Context(), "Crowds", listing.Next)
		}
		require.ErrorIs(t, err, ErrEndless)
		assert.Equal(t, length+3, requests)
	}
}
