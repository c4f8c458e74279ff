// Site serves a simulated Commons on loopback, whose files are copies of real photos at the width that waldo asks for.
// It prints its two API addresses, then the address of each image, then an empty line, and stops when its input ends.
package main

import (
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"waldo/internal/photo"
	"waldo/internal/source/commons/wikimedia"
	"waldo/internal/source/commons/wikisim"
)

func main() {
	count := flag.Int("files", 1000, "how many files the site has")
	flag.Parse()
	var photos [][]byte
	for _, path := range flag.Args() {
		content, err := thumbnail(path)
		if err != nil {
			log.Fatalf("%s: %v", path, err)
		}
		photos = append(photos, content)
	}
	wiki := wikisim.NewWiki()
	for number := range *count {
		// A comment of its own makes each copy another object to store.
		original, comment := photos[number%len(photos)], binary.BigEndian.AppendUint32(
			[]byte{0xff, 0xfe, 0, 6},
			uint32(number),
		)
		person := wikisim.GeneratedName(number / 20)
		if number%20 == 0 {
			wiki.Person(fmt.Sprint("Q", 1000+number), person)
		}
		wiki.Photo(fmt.Sprint(number, ".jpg"), person+" speaks at a conference.", func() []byte {
			return slices.Concat(original[:2], comment, original[2:])
		}, person)
	}
	server := wikisim.Serve(wiki, wikisim.Behaviour{Unlogged: true})
	defer server.Close()
	fmt.Println(server.CommonsURL())
	fmt.Println(server.WikidataURL())
	for _, file := range wiki.Files {
		fmt.Printf("%s/thumb/%d/%d/%s\n", server.URL, file.ID, wikimedia.PhotoWidth, file.Name)
	}
	fmt.Println()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func thumbnail(path string) ([]byte, error) {
	const quality = 80
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := photo.Decode(content)
	if err != nil {
		return nil, err
	}
	if m, err = m.Scale(m.Bounds(), wikimedia.PhotoWidth/float64(m.Width)); err != nil {
		return nil, err
	}
	return m.JPEG(quality)
}
