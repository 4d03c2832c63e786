package match

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/document"
)

// maxValues bounds the memory of decoded JSON, which is many times the size of its text.
const maxValues = 1_000_000

// Reply is what an action gave, by part: status, headers, json, xml, text, rows, affected or key.
type Reply map[string]any

// Headers is the part of a reply whose names have no case.
type Headers map[string][]string

func (h Headers) values(name string) found {
	var all found
	for _, key := range slices.Sorted(maps.Keys(h)) {
		if !strings.EqualFold(key, name) {
			continue
		}
		for _, value := range h[key] {
			all = append(all, Text(value))
		}
	}
	return all
}

// SetBody gives the reply its parts text, json and xml. The last two are [Unreadable] where the body is not that.
func (r Reply) SetBody(body []byte, contentType string) {
	_, parameters, _ := mime.ParseMediaType(contentType)
	decoded, _ := document.Decode(body, parameters["charset"])
	text := string(decoded)
	r["text"] = Text(text)
	value, err := DecodeJSON(decoded)
	if err != nil {
		value = Unreadable(fmt.Sprintf("the body cannot be read as JSON: %v", err))
	}
	r["json"] = value
	value, err = decodeXML(body, text, parameters["charset"])
	if err != nil {
		value = Unreadable(fmt.Sprintf("the body cannot be read as XML: %v", err))
	}
	r["xml"] = value
}

func (r Reply) part(name string) any {
	value, ok := r[name]
	if !ok {
		return Unreadable("the reply has no " + name)
	}
	return value
}

// DecodeJSON reads one value with exact numbers. It refuses a key that an object has twice, as readers differ on which counts.
func DecodeJSON(data []byte) (any, error) {
	d := jsonDecoder{Decoder: json.NewDecoder(bytes.NewReader(data))}
	d.UseNumber()
	value, err := d.value(0)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("it is empty")
	}
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it ends too early")
	}
	if err != nil {
		return nil, err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows its first value")
	}
	return value, nil
}

type jsonDecoder struct {
	*json.Decoder
	values int
}

func (d *jsonDecoder) value(depth int) (any, error) {
	d.values++
	if d.values > maxValues {
		return nil, fmt.Errorf("it has more than %w of %d values", document.ErrLimit, maxValues)
	}
	token, err := d.Token()
	if _, opens := token.(json.Delim); !opens {
		return token, err
	}
	if depth >= document.MaxDepth {
		return nil, document.ErrTooDeep
	}
	if token == json.Delim('[') {
		return d.list(depth + 1)
	}
	return d.object(depth + 1)
}

func (d *jsonDecoder) list(depth int) (any, error) {
	list := []any{}
	for d.More() {
		item, err := d.value(depth)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := d.Token()
	return list, err
}

func (d *jsonDecoder) object(depth int) (any, error) {
	object := map[string]any{}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if _, twice := object[key]; twice {
			return nil, fmt.Errorf("an object has the key %s twice", show(key))
		}
		object[key], err = d.value(depth)
		if err != nil {
			return nil, err
		}
	}
	_, err := d.Token()
	return object, err
}
