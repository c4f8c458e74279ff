package testenv

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"waldo/internal/source/commons/wikisim"
)

// The settings stand in for CommonsMetadata and Wikibase's page property; the script loads the pages.
var (
	//go:embed mediawiki_settings.php
	mediaWikiSettings string
	//go:embed mediawiki_seed.php
	mediaWikiSeed string
)

type seededPage struct {
	Title, Text string
	Uploads     []string
}

// MediaWiki serves a wiki's pages from a real MediaWiki on loopback, and gives the address of its API.
func MediaWiki(t *testing.T, wiki *wikisim.Wiki) string {
	t.Helper()
	code := cmp.Or(os.Getenv("WALDO_MEDIAWIKI"), "/usr/share/mediawiki")
	if _, err := os.Stat(filepath.Join(code, "api.php")); err != nil {
		Lacking(t, "MediaWiki: apt install mediawiki php-sqlite3 php-gd php-cli, or set WALDO_MEDIAWIKI")
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())

	dir := Folder(t, map[string]string{"seed.php": mediaWikiSeed, "www/images/.keep": ""})
	require.NoError(t, os.Symlink(filepath.Join(code, "api.php"), filepath.Join(dir, "www", "api.php")))
	settings := filepath.Join(dir, "LocalSettings.php")
	php := func(arguments ...string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "php", arguments...)
		command.Env = append(os.Environ(), "MW_CONFIG_FILE="+settings, "MW_INSTALL_PATH="+code)
		command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		return command
	}
	run := func(arguments ...string) {
		output, err := php(arguments...).CombinedOutput()
		require.NoError(t, err, string(output))
	}
	run(
		filepath.Join(code, "maintenance", "install.php"),
		"--dbtype",
		"sqlite",
		"--dbpath",
		dir,
		"--confpath",
		dir,
		"--server",
		"http://"+address,
		"--scriptpath",
		"",
		"--pass",
		fmt.Sprint("test-", time.Now().UnixNano()),
		"Commons",
		"Admin",
	)
	require.NoError(t, os.WriteFile(settings, append(Read(t, settings), mediaWikiSettings[len("<?php"):]...), 0o600))
	pages, err := json.Marshal(pagesOf(t, wiki, dir))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pages.json"), pages, 0o600))
	run(filepath.Join(dir, "seed.php"))

	server := php("-S", address, "-t", filepath.Join(dir, "www"))
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	require.Eventually(t, func() bool {
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && connection.Close() == nil
	}, 20*time.Second, 20*time.Millisecond)
	return "http://" + address + "/api.php"
}

func pagesOf(t *testing.T, wiki *wikisim.Wiki, dir string) []seededPage {
	t.Helper()
	parents := map[any]string{}
	for title, category := range wiki.Categories {
		for _, subcat := range category.Subcats {
			parents[subcat] += "[[Category:" + title + "]]"
		}
		for _, file := range category.Files {
			parents[file] += "[[Category:" + title + "]]"
		}
	}
	pages := []seededPage{{Title: "Template:Category redirect", Text: "See [[:{{{1}}}]]."}}
	for title, category := range wiki.Categories {
		pages = append(
			pages,
			seededPage{
				Title: "Category:" + title,
				Text:  category.Wikitext() + parents[title] + "<item>" + category.Item + "</item>",
			},
		)
	}
	for id, file := range wiki.Files {
		metadata, err := json.Marshal(file.Metadata)
		require.NoError(t, err)
		page := seededPage{Title: "File:" + file.Name, Text: fmt.Sprintf("%s<!--%s-->", parents[id], metadata)}
		for upload := range file.Upload + 1 {
			// Bytes after its end change a JPEG's checksum, and nothing else.
			path := filepath.Join(dir, fmt.Sprint(id, "-", upload))
			require.NoError(
				t,
				os.WriteFile(path, slices.Concat(file.Content(), make([]byte, file.Upload-upload)), 0o600),
			)
			page.Uploads = append(page.Uploads, path)
		}
		pages = append(pages, page)
	}
	return pages
}
