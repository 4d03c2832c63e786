package stepsfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
	"github.com/stepmesh/stepmesh/stepsdk/internal/stepsfile"
)

const text = "Step: Zoë pays\n  Given a\n"

var tree = fstest.MapFS{
	"parts/z.steps": {Data: []byte(text)}, "parts/more/b.steps": {Data: []byte(text)},
	"parts/._z.steps": {Data: []byte{0}}, "parts/.old/c.steps": {}, "parts/notes.txt": {}, "code/main.go": {},
}

func names(m *stepv1.Manifest) []string {
	var all []string
	for _, file := range m.GetStepsFiles() {
		all = append(all, file.GetFile())
	}
	return all
}

func addOne(m *stepv1.Manifest, name, data string) error {
	return stepsfile.AddGlob(m, fstest.MapFS{name: {Data: []byte(data)}}, name)
}

func TestAFileFromWindowsIsTheSameText(t *testing.T) {
	for _, e := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		saved, err := e.NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		require.NoError(t, err)
		m := &stepv1.Manifest{}
		require.NoError(t, addOne(m, "a.steps", saved))
		assert.Equal(t, text, m.GetStepsFiles()[0].GetText())
	}
}

func TestWhatIsNoTextIsRefusedByName(t *testing.T) {
	for _, saved := range []string{"Zo\xeb pays", "\xef\xbb\xbfZo\xeb pays", "S\x00t\x00", "\xff\xfeS\x00t", "\xff\xfe\x00\x00S\x00\x00\x00"} {
		err := addOne(&stepv1.Manifest{}, "a.steps", saved)
		assert.ErrorContains(t, err, "a.steps: the file is neither UTF-8 nor UTF-16", "%q", saved)
	}
}

func TestFilesPastTheLimitAreRefusedByName(t *testing.T) {
	half := strings.Repeat("#", registry.MaxManifestBytes/2+1)
	m := &stepv1.Manifest{}
	require.ErrorContains(t, addOne(m, "a.steps", half+half), "a.steps: the file is larger than a manifest's limit of 8 MiB")
	require.NoError(t, addOne(m, "a.steps", half))
	assert.ErrorContains(t, addOne(m, "b.steps", half), "b.steps: the manifest")
}

func TestEachFileIsPublishedOnceInTheOrderOfNames(t *testing.T) {
	m := &stepv1.Manifest{}
	require.NoError(t, stepsfile.AddGlob(m, tree, "./parts/*.steps"))
	require.NoError(t, stepsfile.AddGlob(m, tree, "parts"))
	require.NoError(t, stepsfile.AddGlob(m, tree, "."))
	assert.Equal(t, []string{"parts/more/b.steps", "parts/z.steps"}, names(m))
	assert.ErrorContains(t, addOne(m, "parts/z.steps", "another"), "two different files have this name")
}

func TestAGlobWithNoStepsFileIsRefused(t *testing.T) {
	for glob, want := range map[string]string{
		"*.steps": `"*.steps" matches no file`, "[": "syntax error",
		"code": "code: this is neither", "parts/notes.txt": "parts/notes.txt: this is neither",
	} {
		assert.ErrorContains(t, stepsfile.AddGlob(&stepv1.Manifest{}, tree, glob), want)
	}
}

func TestAPathsNamesDoNotDependOnTheMachine(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, tree))
	t.Chdir(filepath.Join(root, "parts", "more"))
	for given, want := range map[string][]string{
		".":                            {"b.steps"},
		"./b.steps":                    {"b.steps"},
		"../z.steps":                   {"../z.steps"},
		root + "/parts/more":           {"b.steps"},
		root + "/parts/z.steps":        {"z.steps"},
		filepath.Join(root, "./parts"): {"parts/more/b.steps", "parts/z.steps"},
	} {
		m := &stepv1.Manifest{}
		require.NoError(t, stepsfile.AddPath(m, given))
		assert.Equal(t, want, names(m), given)
	}
	assert.ErrorIs(t, stepsfile.AddPath(&stepv1.Manifest{}, "gone.steps"), os.ErrNotExist)
}
