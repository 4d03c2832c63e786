// Package docs_test checks the manual's links. It reads files, and starts nothing.
package docs_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	scheme      = regexp.MustCompile(`^[a-z]+:`)
	heading     = regexp.MustCompile(`(?m)^#{1,6} +(.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryRelativeLinkResolves(t *testing.T) {
	checkout := os.DirFS("..")
	pages := []string{"README.md", "CHANGELOG.md"}
	err := fs.WalkDir(checkout, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	})
	require.NoError(t, err)
	require.Contains(t, pages, "docs/reference/limits.md")

	for _, page := range pages {
		assert.Empty(t, brokenLinks(t, checkout, page), "broken links in %s", page)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {Data: []byte("# The `stepmesh.yaml` file\n## Twice\n## Twice\n```sh\n# comment\n```\n")},
		"docs/a.md": {Data: []byte("# Own\n" +
			"[a](#own) [`b`](../README.md#the-stepmeshyaml-file) [c](../README.md#twice-1) [d](../docs)\n" +
			"[e](https://example.com/x) `[f](code.md)`\n" +
			"[g](#other) [h](README.md) [i](../README.md#comment) ![j](gone.png) [k](../../outside.md)\n")},
	}
	want := []string{"#other", "README.md", "../README.md#comment", "gone.png", "../../outside.md"}
	assert.Equal(t, want, brokenLinks(t, files, "docs/a.md"))
}

// brokenLinks returns the relative links of a page whose file or heading does not exist.
func brokenLinks(t *testing.T, files fs.FS, page string) []string {
	text := codeSpan.ReplaceAllString(prose(t, files, page), "")
	var broken []string
	for _, match := range link.FindAllStringSubmatch(text, -1) {
		target := match[1]
		if !scheme.MatchString(target) && !resolves(t, files, page, target) {
			broken = append(broken, target)
		}
	}
	return broken
}

func resolves(t *testing.T, files fs.FS, page, target string) bool {
	relative, anchor, _ := strings.Cut(target, "#")
	file := page
	if relative != "" {
		file = path.Join(path.Dir(page), relative)
	}
	_, err := fs.Stat(files, file)
	if err != nil {
		return false
	}
	if anchor == "" {
		return true
	}
	return slices.Contains(anchors(prose(t, files, file)), anchor)
}

// prose returns a page without its code blocks, in which a comment would look like a heading.
func prose(t *testing.T, files fs.FS, page string) string {
	text, err := fs.ReadFile(files, page)
	require.NoError(t, err)
	return codeBlock.ReplaceAllString(string(text), "")
}

// anchors names each heading as GitHub does. A repeated heading gets a number.
func anchors(text string) []string {
	var names []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		name := strings.ReplaceAll(words, " ", "-")
		earlier := seen[name]
		seen[name]++
		if earlier > 0 {
			name = fmt.Sprintf("%s-%d", name, earlier)
		}
		names = append(names, name)
	}
	return names
}
