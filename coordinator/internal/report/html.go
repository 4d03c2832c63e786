package report

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/drawing"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

//go:embed evidence.html
var evidencePage string

var evidenceTemplate = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"picture": IsPicture, "inline": inline, "plain": Plain, "first": cmp.Or[string], "count": Count}
	return template.Must(template.New("").Funcs(functions).Parse(evidencePage))
})

// inline gives anything but a picture a type that a browser only saves.
func inline(a *stepv1.Attachment) template.URL {
	mediaType := "application/octet-stream"
	if IsPicture(a) {
		mediaType = a.GetMediaType()
	}
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(a.GetData()))
}

// writeHTML writes one file, with no script, that fetches nothing.
func writeHTML(w io.Writer, r Record) error {
	d, err := newEvidenceReport(r)
	if err != nil {
		return err
	}
	if err := evidenceTemplate().ExecuteTemplate(w, "top", d); err != nil {
		return err
	}
	diagrams := map[string]func() drawing.Diagram{}
	for _, source := range r.Sources {
		diagrams[source.GetUri()] = sync.OnceValue(func() drawing.Diagram { return drawing.Read(source.GetText()) })
	}
	var writeErr error
	err = d.chapters(func(c chapter) {
		if writeErr == nil {
			writeErr = writeChapter(w, c, diagrams[c.File])
		}
	})
	if err := errors.Join(writeErr, err); err != nil {
		return err
	}
	return evidenceTemplate().ExecuteTemplate(w, "bottom", nil)
}

// writeChapter draws the diagram too, if the chapter has marks on one.
func writeChapter(w io.Writer, c chapter, diagram func() drawing.Diagram) error {
	page := struct {
		chapter
		Pictures []template.HTML
	}{chapter: c}
	if diagram != nil && len(c.Marks) > 0 {
		pictures, err := diagram().SVG(c.Marks)
		if err != nil {
			return err
		}
		page.Pictures = pictures
	}
	return evidenceTemplate().ExecuteTemplate(w, "chapter", page)
}
