package messaging

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/antchfx/xmlquery"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/wsdl"
)

var xopInclude = xml.Name{Space: "http://www.w3.org/2004/08/xop/include", Local: "Include"}

// parseEnvelope reads a SOAP message, bare or in MTOM's wrapping.
func parseEnvelope(p packet) (*xmlquery.Node, error) {
	kind, parameters, _ := mime.ParseMediaType(p.header.Get("Content-Type"))
	if kind != "multipart/related" {
		return new(wrapping).read(&p)
	}
	w, err := unwrap(p.body, parameters["boundary"])
	if err != nil {
		return nil, fmt.Errorf("its MIME parts cannot be read: %w", err)
	}
	root := w.first
	if start := parameters["start"]; start != "" {
		root = w.parts[contentID(start)]
	}
	if root == nil {
		return nil, fmt.Errorf("it has no MIME part %q to start with", parameters["start"])
	}
	return w.read(root)
}

func (w *wrapping) read(root *packet) (*xmlquery.Node, error) {
	top, err := document.XML(root.body, root.charset())
	if err != nil {
		return nil, err
	}
	return top, w.include(top)
}

// wrapping holds the parts of a MIME message, by their Content-ID.
type wrapping struct {
	first *packet
	parts map[string]*packet
	// included counts bytes, as one part may be included many times.
	included int
}

func contentID(written string) string { return strings.Trim(written, "<> ") }

func unwrap(body []byte, boundary string) (*wrapping, error) {
	w := &wrapping{parts: map[string]*packet{}}
	reader := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) && w.first != nil {
			return w, nil
		}
		if err != nil {
			return nil, err
		}
		var content io.Reader = part
		if strings.EqualFold(part.Header.Get("Content-Transfer-Encoding"), "base64") {
			content = base64.NewDecoder(base64.StdEncoding, part)
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return nil, err
		}
		p := &packet{header: http.Header(part.Header), body: data}
		w.parts[contentID(part.Header.Get("Content-Id"))] = p
		if w.first == nil {
			w.first = p
		}
	}
}

// include replaces each xop:Include with its part in Base64, which is what the sender's message had there.
func (w *wrapping) include(n *xmlquery.Node) error {
	for _, child := range wsdl.Children(n, "") {
		if nameOf(child) == xopInclude {
			return w.fill(n, child.SelectAttr("href"))
		}
		if err := w.include(child); err != nil {
			return err
		}
	}
	return nil
}

func (w *wrapping) fill(n *xmlquery.Node, href string) error {
	id, err := url.PathUnescape(strings.TrimPrefix(href, "cid:"))
	part := w.parts[id]
	if err != nil || id == "" || part == nil {
		return fmt.Errorf("its element %s includes %q, which is none of its MIME parts", n.Data, href)
	}
	w.included += len(part.body)
	if w.included > maxBodyBytes {
		return fmt.Errorf("what it includes is larger than %w of %d MiB", document.ErrLimit, maxBodyBytes>>20)
	}
	wsdl.SetText(n, base64.StdEncoding.EncodeToString(part.body))
	return nil
}
