package photo

import (
	"errors"
	"io/fs"

	"waldo/internal/dataset/drop"
)

// DropReason is the verdict that an error in reading an image gives, or empty if it says nothing of the image.
func DropReason(err error) drop.Reason {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return drop.MissingImage
	case errors.Is(err, ErrTooLarge):
		return drop.OversizedImage
	case errors.Is(err, ErrUnreadable):
		return drop.BrokenImage
	default:
		return ""
	}
}
