//go:build unix

package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

func TestEverySampleOfTheCompatibilityKitAgrees(t *testing.T) {
	t.Parallel()
	for _, expected := range testbed.Cases(t, "compatibility-kit", "*/*.ndjson") {
		sample := filepath.Base(filepath.Dir(expected))
		if sample == "test-run-exception" {
			// It needs --error, which only the kit's own runner has.
			continue
		}
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			folder := "samples/" + sample
			require.NoError(t, os.CopyFS(w.path(folder), os.DirFS(filepath.Dir(expected))))
			w.serve("kit", "sh -c 'cd "+folder+" && exec kit "+sample+"'")
			arguments, _ := os.ReadFile(w.path(folder + "/" + sample + ".arguments.txt"))
			run := w.run("stepmesh run " + folder + " --team <kit> --format message " + string(arguments))

			want := canonical(t, w.read(folder+"/"+sample+".ndjson"))
			require.Equal(t, want, canonical(t, run.stdout.String()), run.stderr.String())
			require.Equal(t, strings.Contains(want, `"success":false`), run.status() == 1)
		})
	}
}

// canonical writes a stream with its ids numbered in the order of their first use, so that
// references must still agree, and with a mark in place of each value that is allowed to differ.
func canonical(t *testing.T, stream string) string {
	ids := idNumbers{}
	var lines []string
	for line := range strings.Lines(stream) {
		var envelope map[string]any
		require.NoError(t, json.Unmarshal([]byte(line), &envelope))
		encoded, err := json.Marshal(ids.normalise("", envelope))
		require.NoError(t, err)
		lines = append(lines, string(encoded))
	}
	return strings.Join(lines, "\n")
}

type idNumbers map[string]int

func (ids idNumbers) normalise(key string, value any) any {
	if slices.Contains([]string{"meta", "timestamp", "duration", "sourceReference", "stackTrace", "code"}, key) {
		return "(ignored)"
	}
	switch v := value.(type) {
	case map[string]any:
		hideLanguage(key, v)
		for _, inner := range slices.Sorted(maps.Keys(v)) {
			v[inner] = ids.normalise(inner, v[inner])
		}
	case []any:
		for i := range v {
			v[i] = ids.normalise(key, v[i])
		}
	case string:
		if key == "id" || strings.HasSuffix(key, "Id") || strings.HasSuffix(key, "Ids") {
			if ids[v] == 0 {
				ids[v] = len(ids) + 1
			}
			return fmt.Sprint("#", ids[v])
		}
	}
	return value
}

// hideLanguage hides the types of exceptions, the wording of failures, and the language of snippets.
func hideLanguage(key string, object map[string]any) {
	hide := func(object map[string]any, key string) {
		if object[key] != nil {
			object[key] = "(ignored)"
		}
	}
	exception, _ := object["exception"].(map[string]any)
	hide(exception, "type")
	if object["status"] == "FAILED" {
		hide(object, "message")
		hide(exception, "message")
	}
	if key == "snippets" {
		hide(object, "language")
	}
}
