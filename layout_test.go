// Package waldo holds the tests of the tree's own shape.
package waldo

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type goPackage struct {
	ImportPath, Dir           string
	Imports, Deps             []string
	GoFiles, CgoFiles         []string
	TestGoFiles, XTestGoFiles []string
}

func packages(t *testing.T) (all []goPackage) {
	fields := "-json=ImportPath,Dir,Imports,Deps,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles"
	output, err := exec.CommandContext(t.Context(), "go", "list", fields, "./...").Output()
	require.NoError(t, err)
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p goPackage
		require.NoError(t, decoder.Decode(&p))
		all = append(all, p)
	}
	return all
}

// under reports whether an import path is one of the roots, or below one.
func under(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
}

func TestImportsPointOneWay(t *testing.T) {
	layers := []string{"waldo/cmd", "waldo/worker", "waldo/workflows", "waldo/activities"}
	for _, p := range packages(t) {
		above := layers
		if own := slices.IndexFunc(layers, func(layer string) bool { return under(p.ImportPath, layer) }); own >= 0 {
			above = layers[:own]
		}
		for _, imported := range p.Imports {
			assert.False(t, under(imported, above...), "%s imports %s, which is above it", p.ImportPath, imported)
			assert.False(t, under(imported, "waldo/internal/testenv") && !under(p.ImportPath, "waldo/internal/testenv"),
				"%s imports %s outside its tests", p.ImportPath, imported)
			assert.False(t, under(imported, "github.com/sugarme/gotch") && p.ImportPath != "waldo/internal/model/torch",
				"%s imports gotch itself", p.ImportPath)
		}
	}
}

func TestTheRulesKnowNoServer(t *testing.T) {
	rules := []string{
		"waldo/internal/caption", "waldo/internal/identity", "waldo/internal/link", "waldo/internal/dataset",
		"waldo/trainer",
	}
	for _, p := range packages(t) {
		for _, needed := range p.Deps {
			isClient := under(needed, "go.temporal.io", "github.com/jackc/pgx", "github.com/minio/minio-go")
			if under(p.ImportPath, rules...) && isClient {
				t.Errorf("%s depends on %s", p.ImportPath, needed)
				break
			}
		}
	}
}

func TestTheStoreNeedsNoCgo(t *testing.T) {
	all := packages(t)
	for _, native := range all {
		for _, p := range all {
			needed := p.ImportPath == native.ImportPath || slices.Contains(p.Deps, native.ImportPath)
			assert.False(t, under(p.ImportPath, "waldo/internal/store") && needed && len(native.CgoFiles) > 0,
				"%s needs cgo through %s", p.ImportPath, native.ImportPath)
		}
	}
}

func TestInternalHasFewFolders(t *testing.T) {
	folders, err := os.ReadDir("internal")
	require.NoError(t, err)
	assert.LessOrEqual(t, len(folders), 14)
}

func TestLargePackagesHaveTests(t *testing.T) {
	for _, p := range packages(t) {
		lines := 0
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			content, err := os.ReadFile(filepath.Join(p.Dir, name))
			require.NoError(t, err)
			lines += bytes.Count(content, []byte("\n"))
		}
		tested := len(p.TestGoFiles)+len(p.XTestGoFiles) > 0
		assert.True(t, tested || lines <= 400, "%s has %d lines and no tests", p.ImportPath, lines)
	}
}
