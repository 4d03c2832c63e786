package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func root() *cobra.Command { return newRoot(newConsole(os.Stdout, os.Stderr)) }

var (
	commandLine = regexp.MustCompile(`(?m)(?:^\s*(?:[A-Z_]+=\S+ )*|cmd/)stepmesh ([a-z][^#|&>\n]*)`)
	word        = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	shellBlock  = regexp.MustCompile("(?s)```sh\n(.*?)```")
)

// parse has the command line check the flags and arguments of each command in a text.
func parse(t *testing.T, text string) (commands int) {
	for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", ""), -1) {
		args := word.FindAllString(line[1], -1)
		for i := range args {
			args[i] = strings.Trim(args[i], `"'`)
		}
		r := root()
		r.InitDefaultCompletionCmd()
		command, rest, err := r.Find(args)
		commands++
		if assert.NoError(t, err, line[0]) && assert.NoError(t, command.ParseFlags(rest), line[0]) {
			assert.NoError(t, command.ValidateArgs(command.Flags().Args()), line[0])
		}
	}
	return commands
}

func TestEveryCommandHasExamplesThatItAccepts(t *testing.T) {
	for _, command := range root().Commands() {
		for _, c := range append(command.Commands(), command) {
			assert.True(t, c.Hidden || parse(t, c.Example) > 0, c.Name())
		}
	}
}

func TestTheManualsCommandsAreAccepted(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(testbed.Root(), "docs", "*.md"))
	commands := 0
	for _, page := range append(pages, filepath.Join(testbed.Root(), "README.md")) {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
			commands += parse(t, block[1])
		}
	}
	assert.Positive(t, commands)
}

func TestCompletion(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("stepmesh.yaml", []byte("environments: {test: {}}\nservices: {bank: {command: x, ways: {mock: {command: y}}}}"), 0o600))
	for typed, want := range map[string]string{
		"run --env ": "test\n:4", "run --use ": "bank=mock\n:4", "run --format ": "junit\n", "check --format ": "json\n:4", "run ": "feature\n", "run --data ": ":16", "pin ": ":4",
	} {
		var out strings.Builder
		r := root()
		r.SetOut(&out)
		r.SetErr(&strings.Builder{})
		r.SetArgs(append([]string{cobra.ShellCompRequestCmd}, strings.Split(typed, " ")...))
		require.NoError(t, r.Execute())
		assert.Contains(t, out.String(), want, typed)
	}
}
