package call

import (
	"encoding/json"
	"fmt"
	"mime"
	"net/url"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/openapi"
)

const (
	waiverHint = "To go on without this check, write waive: schema"
	nullsHint  = "Only its nulls do not fit. To allow them and check the rest, write waive: nulls in the call or its connection"
	// maxShown bounds the part of a body that a message shows. The step's evidence has more.
	maxShown = 1 << 10
)

// judge checks a reply against the operation. If that is nil, it looks for one by the request's path.
// A reply with a status that is not expected fails for that, and no waiver would help it.
func (r *request) judge(e exchange, operation *openapi.Operation) *action.Reply {
	c := r.call
	document := match.Reply{"status": json.Number(strconv.Itoa(e.Status)), "headers": match.Headers(e.Header)}
	document.SetBody(e.Body, e.Header.Get("Content-Type"))
	reply := &action.Reply{Document: document, Failure: e.failure}
	if e.Status/100 != 2 {
		reply.Unexpected = map[string]error{"status": fmt.Errorf("%s %s has the status %d%s", e.request.Method, e.request.URL.Path, e.Status, e.explanation())}
	}
	if e.failure != nil || !r.expects(e, document) || c.waiver == waiveSchema || c.waiver == waiveOpenAPI {
		return reply
	}
	if operation == nil {
		operation = c.connection.operationAt(e.request.Method, e.request.URL)
	}
	if operation == nil {
		return reply
	}
	err := c.validate(e, document, operation, c.waiver == waiveNulls)
	if err == nil {
		return reply
	}
	hint := waiverHint
	if c.validate(e, document, operation, true) == nil {
		hint = nullsHint
	}
	reply.Failure = fmt.Errorf("%w\n%s", err, hint)
	return reply
}

func (r *request) expects(e exchange, document match.Reply) bool {
	if r.call.follows && e.redirects() {
		return true
	}
	if r.status == nil {
		return e.Status/100 == 2
	}
	return r.status.Check(document) == nil
}

func (e exchange) explanation() string {
	if location := e.Header.Get("Location"); location != "" && e.Status/100 == 3 {
		return ", which leads to " + location + "; expect that status, or write redirects: follow"
	}
	if len(e.Body) > maxShown {
		return ":\n" + strings.ToValidUTF8(string(e.Body[:maxShown]), "") + "… (cut)"
	}
	return strings.TrimSuffix(":\n"+strings.TrimSpace(string(e.Body)), ":\n")
}

func (c *connection) operationAt(method string, address *url.URL) *openapi.Operation {
	path, under := strings.CutPrefix(address.EscapedPath(), strings.TrimSuffix(c.base.EscapedPath(), "/"))
	if c.description == nil || !under || !c.isHome(address) {
		return nil
	}
	operation, _ := c.description.Find(method, path)
	return operation
}

func (c *call) validate(e exchange, document match.Reply, operation *openapi.Operation, nulls bool) error {
	replies, err := c.connection.repliesOf(operation, nulls)
	if err != nil {
		return err
	}
	text, _ := document["text"].(match.Text)
	mediaType, _, _ := mime.ParseMediaType(e.Header.Get("Content-Type"))
	if reason, ok := document["json"].(match.Unreadable); ok && openapi.IsJSON(mediaType) && text != "" {
		return fmt.Errorf("the reply to %v: %s", operation, reason)
	}
	return replies.Check(openapi.Reply{Status: e.Status, Header: e.Header, Text: string(text), JSON: document["json"]})
}
