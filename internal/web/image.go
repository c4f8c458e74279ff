package web

import (
	"context"
	"html/template"
	"regexp"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/sync/singleflight"

	"waldo/internal/photo"
	"waldo/internal/store/blob"
	"waldo/internal/store/catalog"
)

// The longest sides at which pictures are shown.
const (
	smallSide = 640
	largeSide = 1280
)

const pictureQuality = 85

// pictures encodes stored images afresh: browsers do not show all stored formats, and stored files keep their metadata.
// Browsers may not keep pictures, so the latest are kept here for a short while.
type pictures struct {
	blobs    *blob.Store
	latest   *expirable.LRU[picture, []byte]
	encoding singleflight.Group
}

type picture struct {
	key  string
	side int
}

func newPictures(blobs *blob.Store) *pictures {
	return &pictures{blobs: blobs, latest: expirable.NewLRU[picture, []byte](128, nil, 5*time.Minute)}
}

func (p *pictures) get(ctx context.Context, wanted picture) ([]byte, error) {
	// The object of someone who has been forgotten is gone, and their picture must go with it.
	if _, err := p.blobs.Stat(ctx, wanted.key); err != nil {
		return nil, err
	}
	if encoded, ok := p.latest.Get(wanted); ok {
		return encoded, nil
	}
	encoded, err, _ := p.encoding.Do(string(wanted.address()), func() (any, error) {
		// Others may be waiting for the result.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		file, err := p.blobs.Get(ctx, wanted.key)
		if err != nil {
			return nil, err
		}
		encoded, err := encodePicture(file, wanted.side)
		if err != nil {
			return nil, catalog.ErrNotFound
		}
		p.latest.Add(wanted, encoded)
		return encoded, nil
	})
	if err != nil {
		return nil, err
	}
	return encoded.([]byte), nil
}

func encodePicture(file []byte, side int) ([]byte, error) {
	m, err := photo.DecodeWithin(file, side)
	if err != nil {
		return nil, err
	}
	return m.JPEG(pictureQuality)
}

// address is empty where there is no image.
func (p picture) address() template.URL {
	switch {
	case p.key == "":
		return ""
	case p.side == smallSide:
		return template.URL("/" + p.key + "?small")
	default:
		return template.URL("/" + p.key)
	}
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (s site) image(r *request) error {
	if !digestPattern.MatchString(r.PathValue("digest")) {
		return catalog.ErrNotFound
	}
	wanted := picture{"images/" + r.PathValue("digest"), largeSide}
	if r.URL.Query().Has("small") {
		wanted.side = smallSide
	}
	encoded, err := s.pictures.get(r.Context(), wanted)
	if err != nil {
		return err
	}
	// A picture that is opened by itself gets a page, whose script keeps Back from showing it out of memory.
	if r.Header.Get("Sec-Fetch-Dest") == "document" {
		return r.show("image", fields{"Image": wanted.address()})
	}
	r.w.Header().Set("Content-Type", "image/jpeg")
	_, err = r.w.Write(encoded)
	return err
}
