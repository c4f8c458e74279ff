package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEncoding marks text that cannot be read without knowing its encoding.
var ErrEncoding = errors.New("the text is not UTF-8. Save the file as UTF-8, or name its encoding, " +
	"as in --encoding windows-1252")

// A line may hold an image of the largest size, in base64.
const longestLine = 150 << 20

// CheckEncoding refuses a name that no encoding has.
func CheckEncoding(name string) error {
	if _, err := htmlindex.Get(name); err != nil && name != "" {
		return fmt.Errorf("--encoding %q is not known; some that are: windows-1252, macintosh, shift_jis", name)
	}
	return nil
}

// Text reads a whole text file, with every line ending in \n.
func Text(file File) (string, error) {
	text, err := openText(file)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(text)
	return string(content), err
}

// openText decodes a file. The user's encoding is one for a whole source, so a file that is UTF-8 stays so.
func openText(file File) (*textReader, error) {
	if file.Encoding == "" {
		return newTextReader(file, encoding.Nop), nil
	}
	named, err := htmlindex.Get(file.Encoding)
	if err != nil {
		return nil, CheckEncoding(file.Encoding)
	}
	_, err = io.Copy(io.Discard, newTextReader(file, encoding.Nop))
	if errors.Is(err, ErrEncoding) {
		return newTextReader(file, named), nil
	}
	return newTextReader(file, encoding.Nop), err
}

// A textReader gives UTF-8 text in which every line ends in \n.
type textReader struct {
	file    string
	scanner *bufio.Scanner
	number  int
	unread  []byte
}

func newTextReader(file File, from encoding.Encoding) *textReader {
	scanner := bufio.NewScanner(transform.NewReader(file.fromStart(), unicode.BOMOverride(from.NewDecoder())))
	scanner.Buffer(nil, longestLine)
	scanner.Split((&lineSplitter{}).split)
	return &textReader{file: file.Name, scanner: scanner}
}

var markdownFence = regexp.MustCompile("^```\\w*$")

// line gives the next line without its end, or io.EOF. It is valid until the next call.
func (r *textReader) line() ([]byte, error) {
	if !r.scanner.Scan() {
		if err := r.scanner.Err(); err != nil {
			return nil, fmt.Errorf("%s line %d: %w", r.file, r.number+1, err)
		}
		return nil, io.EOF
	}
	r.number++
	line := r.scanner.Bytes()
	// UTF-16 with no byte-order mark is often valid UTF-8, apart from these.
	if bytes.IndexByte(line, 0) >= 0 {
		return nil, fmt.Errorf("%s line %d: remove its NUL character, or else %w", r.file, r.number, ErrEncoding)
	}
	if !utf8.Valid(line) {
		return nil, fmt.Errorf("%s line %d: %w", r.file, r.number, ErrEncoding)
	}
	// A table pasted from Markdown keeps its fences.
	if markdownFence.Match(line) {
		return nil, nil
	}
	return line, nil
}

func (r *textReader) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		line, err := r.line()
		if err != nil {
			return 0, err
		}
		r.unread = append(bytes.Clone(line), '\n')
	}
	count := copy(into, r.unread)
	r.unread = r.unread[count:]
	return count, nil
}

// A lineSplitter ends lines at \n, \r\n or \r. It remembers how far it has searched, so a long line costs its length.
type lineSplitter struct{ searched int }

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	offset := bytes.IndexAny(data[s.searched:], "\r\n")
	end := s.searched + offset
	switch {
	case offset < 0 && atEOF && len(data) > 0:
		end, advance = len(data), len(data)
	case offset < 0:
		s.searched = len(data)
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		advance = end + 2
	case data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	default:
		advance = end + 1
	}
	s.searched = 0
	return advance, data[:end], nil
}
