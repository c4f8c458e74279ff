package duplicate

import "waldo/internal/photo"

const side, thumbnailSide = 32, 16

// SignatureSize is the length of a signature. One of any other length is from an earlier release, and of no use.
const SignatureSize = side * side

// Sign reduces a photo to a small grey square.
func Sign(m *photo.Image) ([]byte, error) {
	grey, err := m.Grey(m.Bounds(), side)
	signature := make([]byte, len(grey))
	for i, value := range grey {
		signature[i] = byte(value + 0.5)
	}
	return signature, err
}

// newThumbnail halves a signature's side. Only thumbnails are held in memory for a whole collection.
func newThumbnail(signature []byte) []byte {
	thumbnail := make([]byte, thumbnailSide*thumbnailSide)
	for i := range thumbnail {
		upper := signature[i/thumbnailSide*2*side+i%thumbnailSide*2:]
		lower := upper[side:]
		thumbnail[i] = byte((int(upper[0]) + int(upper[1]) + int(lower[0]) + int(lower[1]) + 2) / 4)
	}
	return thumbnail
}
