package wikimedia

import (
	"slices"
	"time"

	"waldo/internal/photo"
	"waldo/internal/source/fetch/paced"
)

// SharedBudget names the budget of all Wikimedia's hosts, which count requests together.
const SharedBudget = "wikimedia"

// Limits hold for all workers together. Zero means no limit.
type Limits struct {
	RequestsPerMinute int     `json:"requests_per_minute"` // of the API, and apart from those of media
	APIConnections    int     `json:"api_connections"`
	MediaConnections  int     `json:"media_connections"`
	MediaMegabits     float64 `json:"media_megabits"` // a second
}

// Wikimedia's published limits: for any client that says who it is, and the most that an account can have.
var (
	Published = Limits{RequestsPerMinute: 200, APIConnections: 1, MediaConnections: 2, MediaMegabits: 25}
	withToken = Limits{RequestsPerMinute: 600, APIConnections: 3, MediaConnections: 2, MediaMegabits: 25}
)

func (l Limits) within(most Limits) bool {
	within := func(value, most float64) bool { return value > 0 && value <= most }
	return within(float64(l.RequestsPerMinute), float64(most.RequestsPerMinute)) &&
		within(float64(l.APIConnections), float64(most.APIConnections)) &&
		within(float64(l.MediaConnections), float64(most.MediaConnections)) &&
		within(l.MediaMegabits, most.MediaMegabits)
}

func (l Limits) spacing() time.Duration {
	// Requests do not arrive as evenly as they leave.
	const headroom = 1.02
	if l.RequestsPerMinute == 0 {
		return 0
	}
	return time.Duration(headroom * float64(time.Minute) / float64(l.RequestsPerMinute))
}

// APILane paces requests to the site's two APIs.
func (s Site) APILane(budget paced.Budget) paced.Lane {
	lane := paced.Lane{
		Budget: budget, Name: "api", Slots: s.Limits.APIConnections, Spacing: s.Limits.spacing(), PausesAll: true,
		MostBytes: 64 << 20,
	}
	if s.Limits.RequestsPerMinute > 0 {
		lane.SlowPause = 5 * time.Second
	}
	return lane
}

// MediaLane paces downloads. The media hosts throttle on their own account, so their pauses leave the API going.
func (s Site) MediaLane(budget paced.Budget) paced.Lane {
	// Answers already on their way when the budget runs out still count, so some of it is left unspent.
	const headroom = 0.9
	limits := s.Limits
	if s.live() {
		// A token is not sent with downloads, so it cannot raise their rate.
		limits.RequestsPerMinute = min(limits.RequestsPerMinute, Published.RequestsPerMinute)
	}
	return paced.Lane{
		Budget: budget, Name: "media", Slots: limits.MediaConnections, Spacing: limits.spacing(),
		BytesPerSecond: headroom * limits.MediaMegabits * 1e6 / 8, MostBytes: photo.MaxBytes,
	}
}

var mediaHosts = []string{"upload.wikimedia.org", "thumb.wikimedia.org"}

// ImageLane paces a download from any of Wikimedia's hosts, for a caller that is no crawl.
func ImageLane(host string, budget paced.Budget) paced.Lane {
	live := Site{CommonsURL: CommonsURL, Limits: Published}
	if slices.Contains(mediaHosts, host) {
		return live.MediaLane(budget)
	}
	return live.APILane(budget)
}
