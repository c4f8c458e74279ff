package photo

import (
	"bytes"
	"encoding/binary"
)

// The markers of a JPEG's segments (ITU T.81, table B.1).
const (
	baselineFrame    = 0xC0
	extendedFrame    = 0xC1
	progressiveFrame = 0xC2
	huffmanTables    = 0xC4
	firstRestart     = 0xD0
	lastRestart      = 0xD7
	endOfImage       = 0xD9
	startOfScan      = 0xDA
	quantTables      = 0xDB
	restartInterval  = 0xDD
	firstApplication = 0xE0
	iccApplication   = 0xE2
	adobeApplication = 0xEE
	lastApplication  = 0xEF
	comment          = 0xFE
)

// jfifHeader starts a file, and says only that it is YCbCr with square pixels.
const jfifHeader = "\xFF\xD8\xFF\xE0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"

// A plainJPEG is whole, in 8-bit grey or YCbCr, and no larger than the working size.
type plainJPEG struct {
	bare    []byte // a file of only the segments that make its pixels
	profile []byte // the segments of its colour profile
	grey    bool
}

// parsePlainJPEG keeps only segments that it knows to hold no metadata, and nothing after the end marker. It gives up
// on anything unusual.
func parsePlainJPEG(file []byte) (plain plainJPEG, ok bool) {
	rest, isJPEG := bytes.CutPrefix(file, []byte(jfifHeader[:2]))
	if !isJPEG {
		return plain, false
	}
	plain.bare = []byte(jfifHeader)
	framed, scanned := false, false
	for len(rest) >= 4 && rest[0] == 0xFF && rest[1] != endOfImage {
		marker, length := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
		if length < 4 || length > len(rest) {
			return plain, false
		}
		content := rest[4:length]
		switch {
		case marker == baselineFrame || marker == extendedFrame || marker == progressiveFrame:
			if framed || !isPlainFrame(content) {
				return plain, false
			}
			framed, plain.grey = true, content[5] == 1
		case marker == startOfScan && framed:
			length += scanLength(rest[length:])
			scanned = true
		case marker == huffmanTables || marker == quantTables || marker == restartInterval:
		case marker == adobeApplication && !isAdobeYCbCr(content):
			return plain, false
		case marker == comment || firstApplication <= marker && marker <= lastApplication:
			if marker == iccApplication && bytes.HasPrefix(content, []byte("ICC_PROFILE\x00")) {
				plain.profile = append(plain.profile, rest[:length]...)
			}
			rest = rest[length:]
			continue
		default:
			return plain, false
		}
		plain.bare = append(plain.bare, rest[:length]...)
		rest = rest[length:]
	}
	end := []byte{0xFF, endOfImage}
	plain.bare = append(plain.bare, end...)
	return plain, scanned && bytes.HasPrefix(rest, end)
}

// isPlainFrame reads the precision, the height, the width, the number of components, and three bytes for each.
func isPlainFrame(header []byte) bool {
	if len(header) < 6 || header[0] != 8 || header[5] != 1 && header[5] != 3 || len(header) != 6+3*int(header[5]) {
		return false
	}
	height, width := binary.BigEndian.Uint16(header[1:]), binary.BigEndian.Uint16(header[3:])
	isRGB := header[6] == 'R'
	return min(width, height) > 0 && max(width, height) <= WorkingSide && !isRGB
}

// isAdobeYCbCr reads the last byte of Adobe's segment, which says how the colours were transformed.
func isAdobeYCbCr(content []byte) bool { return len(content) == 12 && content[11] == 1 }

// scanLength is the number of bytes before the next marker. In a scan, FF is followed by 00 or a restart.
func scanLength(data []byte) int {
	for at := 0; ; at += 2 {
		next := bytes.IndexByte(data[at:], 0xFF)
		if next < 0 || at+next+1 == len(data) {
			return len(data)
		}
		at += next
		if following := data[at+1]; following != 0 && (following < firstRestart || following > lastRestart) {
			return at
		}
	}
}
