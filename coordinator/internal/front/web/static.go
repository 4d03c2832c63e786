package web

import (
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	cucumber "github.com/cucumber/gherkin/go/v42"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

//go:embed static styles
var staticFiles embed.FS

// static holds the scripts and pictures, all styles as one sheet, and Gherkin's keywords.
var static = sync.OnceValue(func() map[string][]byte {
	files := map[string][]byte{}
	_ = fs.WalkDir(staticFiles, ".", func(name string, entry fs.DirEntry, _ error) error {
		content, _ := staticFiles.ReadFile(name)
		if own, isStatic := strings.CutPrefix(name, "static/"); isStatic && !entry.IsDir() {
			files[own] = content
		} else {
			files["app.css"] = append(files["app.css"], content...)
		}
		return nil
	})
	return files
})

var mediaTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml", ".json": "application/json"}

func sendStatic(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content := static()[name]
	if language, isDialect := strings.CutPrefix(strings.TrimSuffix(name, ".json"), "dialects/"); isDialect {
		// An unknown language is null, as an author may be halfway through its name.
		content, _ = json.Marshal(cucumber.DialectsBuiltin().GetDialect(gherkin.BaseLanguage(language)))
	} else if content == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", `"`+text.Hash(string(content))+`"`)
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
