package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"waldo/internal/testenv"
)

func TestAVariableSetsAFlagThatWasNotGiven(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	given, address := flags.String("given", "", ""), flags.String("s3-url", "", "")
	repeated := flags.StringArray("category", nil, "")
	flags.Int("limit", 0, "")
	require.NoError(t, flags.Parse([]string{"--given", "by flag"}))
	for name, value := range map[string]string{"GIVEN": "no", "S3_URL": "a|b", "CATEGORY": "a, b|c", "LIMIT": "few"} {
		t.Setenv("WALDO_"+name, value)
	}
	for _, name := range []string{"given", "s3-url", "category"} {
		require.NoError(t, readVariable(flags, flags.Lookup(name)))
	}
	assert.Equal(t, []any{"by flag", "a|b", []string{"a, b", "c"}}, []any{*given, *address, *repeated})
	assert.ErrorContains(t, readVariable(flags, flags.Lookup("limit")), "WALDO_LIMIT")
}

func TestTheManualAndTheCommandsAgree(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs/*.md"))
	require.NoError(t, err)
	manual := string(testenv.Read(t, filepath.Join(testenv.Root(), "README.md")))
	for _, page := range pages {
		manual += string(testenv.Read(t, page))
	}

	root, flags := new(app).rootCommand(), map[string][]string{}
	root.InitDefaultCompletionCmd()
	var words []string
	for _, command := range root.Commands() {
		name := command.Name()
		command.InitDefaultHelpFlag()
		add := func(flag *pflag.Flag) { flags[name] = append(flags[name], "--"+flag.Name) }
		command.LocalFlags().VisitAll(add)
		command.InheritedFlags().VisitAll(add)
		words = slices.Concat(words, flags[name], []string{"waldo " + name})
	}
	mentioned := regexp.MustCompile(`--[a-z0-9-]+|waldo [a-z]+`).FindAllString(manual, -1)
	unmentioned := slices.DeleteFunc(words, func(word string) bool { return slices.Contains(mentioned, word) })
	assert.Empty(t, slices.Compact(slices.Sorted(slices.Values(unmentioned))), "the manual leaves these out")

	examples := regexp.MustCompile("(?m)(?:^ *|`|bin/)waldo ([a-z]+)( -[^`#\n]*| [^`#\n]* -[^`#\n]*)")
	for _, example := range examples.FindAllStringSubmatch(manual, -1) {
		used := regexp.MustCompile(`--[a-z][a-z0-9-]*`).FindAllString(example[2], -1)
		assert.Subset(t, flags[example[1]], used, example[0])
	}
}
