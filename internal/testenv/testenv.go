// Package testenv gives tests what they need from outside the repository.
//
// Tests named TestFull… need more than the README's prerequisites. `make test` leaves them out, and `make test-full`
// runs only them.
package testenv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Lacking skips a test for want of something, or fails it under `make test-full`.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("WALDO_TEST_FULL") != "" {
		t.Fatal("make test-full needs " + what)
	}
	t.Skip("this test needs " + what)
}

// Shared is a path in the folder of outside data and tools. Without that folder the test is skipped.
func Shared(t testing.TB, path string) string {
	t.Helper()
	data := os.Getenv("WALDO_TESTDATA")
	if data == "" {
		Skip(t, "WALDO_TESTDATA, the folder that holds data/ and tools/")
	}
	return filepath.Join(data, path)
}

// Skip skips a test for want of something that no command can install. It adds the test to the list that
// `make test-full` prints, since `go test` shows no skips.
func Skip(t testing.TB, what string) {
	t.Helper()
	if path := os.Getenv("WALDO_TEST_SKIPPED"); path != "" {
		list, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
		require.NoError(t, err)
		defer list.Close()
		_, err = fmt.Fprintf(list, "  %s needs %s\n", t.Name(), what)
		require.NoError(t, err)
	}
	t.Skip("this test needs " + what)
}

// Root is the top of the checkout. It is found before any test can change the working folder.
func Root() string { return root }

var root = findRoot()

func findRoot() string {
	folder, _ := os.Getwd()
	for folder != filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
		folder = filepath.Dir(folder)
	}
	return folder
}

// Python runs a script with the given input, and gives what it prints.
func Python(t testing.TB, input []byte, arguments ...string) []byte {
	t.Helper()
	python := os.Getenv("WALDO_PYTHON")
	if python == "" {
		Lacking(t, "WALDO_PYTHON, the interpreter that `make tools` installs")
	}
	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), python, append([]string{"-B"}, arguments...)...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &log
	output, err := command.Output()
	require.NoError(t, err, log.String())
	return output
}

// Reference asks bench/reference.py for one of its answers.
func Reference[T any](t testing.TB, name string, question any) (answer T) {
	t.Helper()
	input, err := json.Marshal(question)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(Python(t, input, filepath.Join(Root(), "bench", "reference.py"), name), &answer))
	return answer
}

// Read is the content of a file.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// Folder makes a temporary folder of files, by their slash-separated paths.
func Folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for path, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o666))
	}
	return dir
}
