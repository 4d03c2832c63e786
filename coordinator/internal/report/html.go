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
	return template.Must(template.New("").Funcs(template.FuncMap{"picture": IsPicture, "inline": inline, "plain": Plain, "first": cmp.Or[string]}).Parse(evidencePage))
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
	d, err := newDossier(r)
	write := func(name string, data any) {
		if err == nil {
			err = evidenceTemplate().ExecuteTemplate(w, name, data)
		}
	}
	write("top", d)
	if err != nil {
		return err
	}
	diagrams := map[string]func() drawing.Diagram{}
	for _, source := range r.Sources {
		diagrams[source.GetUri()] = sync.OnceValue(func() drawing.Diagram { return drawing.Read(source.GetText()) })
	}
	chaptersErr := d.chapters(func(c chapter) {
		page := struct {
			chapter
			Pictures []template.HTML
		}{chapter: c}
		if diagram := diagrams[c.File]; err == nil && diagram != nil && len(c.Marks) > 0 {
			page.Pictures, err = diagram().SVG(c.Marks)
		}
		write("chapter", page)
	})
	write("bottom", nil)
	return errors.Join(err, chaptersErr)
}
