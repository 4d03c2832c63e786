package events

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/stepmesh/stepmesh/stepsdk"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

const maxBodyBytes = 1 << 20

var (
	bodyFields  = []string{"text", "json", "xml"}
	eventFields = slices.Concat([]string{"topic", "key", "headers"}, bodyFields)
	errTooLarge = fmt.Errorf("the body is larger than the limit of %d MiB", maxBodyBytes>>20)
)

type event struct {
	topic   string
	key     []byte
	headers match.Headers
	body    []byte

	// id tells a received event from all others of its connection.
	id        string
	partition int32
	time      time.Time
}

func (e event) document() match.Reply {
	document := match.Reply{"topic": e.topic, "key": nil, "headers": e.headers}
	if e.key != nil {
		document["key"] = match.Text(textOrHex(e.key))
	}
	if len(e.body) <= maxBodyBytes {
		document.SetBody(e.body, "")
		return document
	}
	for _, part := range bodyFields {
		document[part] = match.Unreadable(errTooLarge.Error())
	}
	return document
}

func textOrHex(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	return hex.EncodeToString(data)
}

func (e event) record(t *stepsdk.T, name string) {
	headers := map[string]string{}
	for key, values := range e.headers {
		headers[key] = strings.Join(values, ", ")
	}
	evidence := map[string]any{"topic": e.topic, "headers": headers}
	if e.key != nil {
		evidence["key"] = textOrHex(e.key)
	}
	value, err := match.DecodeJSON(e.body)
	switch {
	case len(e.body) > maxBodyBytes:
		evidence["bytes"] = len(e.body)
	case err == nil:
		evidence["json"] = value
	default:
		// Hexadecimal digits would keep a credential in the body from being hidden.
		evidence["text"] = string(e.body)
	}
	t.AttachText(name+".json", "application/json", template.TextOf(evidence))
}
