package call

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	"mime/multipart"
	"net/textproto"
	"path/filepath"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/sender"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// part is one of a multipart body. It has a body or a file, or else is a plain field with a value.
type part struct {
	name      string
	value     *template.Template
	body      *body
	file      []byte
	fileName  *template.Template
	mediaType string
}

func compileParts(compiler *template.Compiler, n *template.Node, path func(string) string) ([]*part, error) {
	if n.Kind != template.Mapping {
		return nil, n.Errorf("expected the name of each part, with its value")
	}
	var parts []*part
	var errs []error
	for i, name := range n.Keys {
		items := n.Items[i : i+1]
		if n.Items[i].Kind == template.List {
			items = n.Items[i].Items
		}
		for _, item := range items {
			p := &part{name: name}
			errs = append(errs, p.compile(compiler, item, path))
			parts = append(parts, p)
		}
	}
	return parts, errors.Join(errs...)
}

func (p *part) compile(compiler *template.Compiler, n *template.Node, path func(string) string) (err error) {
	if n.Kind != template.Mapping {
		p.value, err = compiler.CompileText(n)
		return err
	}
	if err := n.CheckKeys("file", "text", "json", "filename", "type"); err != nil {
		return err
	}
	if len(n.Without("filename", "type").Keys) != 1 {
		return n.Errorf("a part has one of file, text and json")
	}
	var bodyErr, nameErr, typeErr error
	p.body, bodyErr = compileBody(compiler, n, path)
	p.fileName, nameErr = compiler.CompileText(n.Get("filename"))
	p.mediaType, typeErr = n.Get("type").Scalar()
	return errors.Join(bodyErr, nameErr, typeErr, p.readFile(compiler, n.Get("file"), path))
}

func (p *part) readFile(compiler *template.Compiler, n *template.Node, path func(string) string) error {
	name, err := n.Scalar()
	if n == nil || err != nil {
		return err
	}
	p.file, err = document.ReadFile(path(name), sender.MaxBodyBytes>>20)
	if err != nil {
		return n.Errorf("%w", err)
	}
	p.mediaType = cmp.Or(p.mediaType, mime.TypeByExtension(filepath.Ext(name)), "application/octet-stream")
	if p.fileName == nil {
		p.fileName, err = compiler.Compile(n.WithText(filepath.Base(name)))
	}
	return err
}

func fillParts(parts []*part, scope template.Scope) (content, error) {
	var out bytes.Buffer
	writer := multipart.NewWriter(&out)
	for _, p := range parts {
		if err := p.write(writer, scope); err != nil {
			return content{}, fmt.Errorf("multipart: %s: %w", p.name, err)
		}
	}
	err := writer.Close()
	return content{writer.FormDataContentType(), out.Bytes()}, err
}

func (p *part) write(writer *multipart.Writer, scope template.Scope) error {
	if p.value != nil {
		pieces, err := singleParts(p.value, scope)
		if err != nil {
			return err
		}
		return writer.WriteField(p.name, template.Join(pieces, nil))
	}
	made, err := p.body.fill(scope, nil)
	if err != nil {
		return err
	}
	if p.body == nil {
		made.data = p.file
	}
	fileName, err := singleValue(p.fileName, scope)
	if err != nil {
		return err
	}
	if strings.ContainsAny(fileName, "\r\n") {
		return errors.New("a file's name cannot hold a line break")
	}
	disposition := multipart.FileContentDisposition(p.name, fileName)
	// An empty name would make a file of it for some servers.
	disposition = strings.TrimSuffix(disposition, `; filename=""`)
	into, err := writer.CreatePart(textproto.MIMEHeader{"Content-Disposition": {disposition}, "Content-Type": {cmp.Or(p.mediaType, made.mediaType)}})
	if err != nil {
		return err
	}
	_, err = into.Write(made.data)
	return err
}

// withBoundary keeps the boundary of a body whose media type the call has replaced.
func withBoundary(chosen, made string) string {
	if chosen == made {
		return made
	}
	_, boundary, _ := strings.Cut(made, ";")
	return chosen + ";" + boundary
}
