// Package document reads files and XML within limits. It expands no entity, and fetches nothing.
package document

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/antchfx/xmlquery"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxDepth bounds how deeply elements, objects and arrays are nested.
const MaxDepth = 100

// maxNodes bounds the memory of a tree, which is many times the size of its text.
const maxNodes = 1_000_000

// ErrLimit is in the error for a message that may be sound, but is too much to read.
var ErrLimit = errors.New("the limit")

// ErrTooDeep is for a document that goes past [MaxDepth].
var ErrTooDeep = fmt.Errorf("it is nested deeper than %w of %d levels", ErrLimit, MaxDepth)

// ReadFile returns a file of up to a number of MiB.
func ReadFile(path string, mebibytes int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(mebibytes)<<20+1))
	if len(data) > mebibytes<<20 {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, mebibytes)
	}
	return data, err
}

// Decode turns text into UTF-8, by its byte order mark or else by the name of an encoding.
// If it has neither, it comes back as it is, and known is false.
func Decode(data []byte, name string) (decoded []byte, known bool) {
	var fallback transform.Transformer = transform.Nop
	encoding, _ := charset.Lookup(name)
	if encoding != nil {
		fallback = encoding.NewDecoder()
	}
	decoded, _, _ = transform.Bytes(unicode.BOMOverride(fallback), data)
	return decoded, encoding != nil || !bytes.Equal(decoded, data)
}

// XML parses a document. A byte order mark, or else a named encoding, wins over the one that it declares.
func XML(data []byte, encoding string) (*xmlquery.Node, error) {
	data, known := Decode(data, encoding)
	reader := charset.NewReaderLabel
	if known {
		reader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = reader
	if err := measure(decoder); err != nil {
		return nil, err
	}
	top, err := xmlquery.ParseWithOptions(bytes.NewReader(data), xmlquery.ParserOptions{Decoder: &xmlquery.DecoderOptions{Strict: true, CharsetReader: reader}})
	if err != nil {
		return nil, fmt.Errorf("it is not XML: %w", err)
	}
	return top, nil
}

func measure(decoder *xml.Decoder) error {
	depth := 0
	for nodes := 0; nodes <= maxNodes; nodes++ {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("it is not XML: %w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			nodes += len(token.Attr)
			if depth > MaxDepth {
				return ErrTooDeep
			}
		case xml.EndElement:
			depth--
			nodes--
		}
	}
	return fmt.Errorf("it has more than %w of %d elements, attributes and texts", ErrLimit, maxNodes)
}
