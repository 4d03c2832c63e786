package call

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/openapi"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

var (
	methodAndTarget = regexp.MustCompile(`(?is)^([a-z]+)\s+((?:/|<|\$\{|https?://).*)$`)
	// unfit matches what cannot stand in an address, and the escapes that must be left as they are.
	unfit        = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[^\w.~!$&'()*+,;=:@/?\[\]-]`)
	dotSegment   = regexp.MustCompile(`(^|[/\\])\.\.?($|[/\\;])`)
	methods      = []string{"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE", "TRACE", "QUERY"}
	defaultPorts = map[string]string{"http": "80", "https": "443"}
)

// target is where a call goes.
type target struct {
	method string
	text   *template.Template
	params *template.Template
	// inPath holds the params that the path has as {name}.
	inPath []string
	// isLink says that it is a whole address, and no path under the connection's url.
	isLink    bool
	operation *openapi.Operation
}

func compileTarget(compiler *template.Compiler, head, params *template.Node, description *openapi.Description) (*target, error) {
	t := &target{}
	written, err := t.readHead(strings.TrimSpace(head.Text), description)
	if err != nil {
		return nil, head.Errorf("%w", err)
	}
	t.isLink = !strings.HasPrefix(written, "/")
	var textErr, paramsErr error
	t.text, textErr = compiler.Compile(head.WithText(written))
	t.params, paramsErr = compileMapping(compiler, params)
	if err := errors.Join(textErr, paramsErr); err != nil {
		return nil, err
	}
	path, _, _ := strings.Cut(t.shape(), "?")
	var errs []error
	for _, found := range openapi.Placeholder.FindAllStringSubmatch(path, -1) {
		t.inPath = append(t.inPath, found[1])
		if t.params.Get(found[1]) == nil {
			errs = append(errs, head.Errorf("the path %s needs %q under params%s", written, found[1], template.Nearest(found[1], keysOf(t.params))))
		}
	}
	return t, errors.Join(errs...)
}

// readHead sets the method, and returns the path or the address.
func (t *target) readHead(head string, description *openapi.Description) (_ string, err error) {
	if found := methodAndTarget.FindStringSubmatch(head); found != nil {
		t.method = strings.ToUpper(found[1])
		if !slices.Contains(methods, t.method) {
			return "", fmt.Errorf("%s is no method%s", found[1], template.Nearest(t.method, methods))
		}
		return found[2], nil
	}
	first, _, _ := strings.Cut(head, " ")
	if description == nil || head == "" || slices.Contains(methods, first) {
		return "", errors.New("write a method and a path, as in POST /users; an operation's id needs a connection with openapi")
	}
	t.operation, err = description.ByID(head)
	if err != nil {
		return "", err
	}
	t.method = t.operation.Method
	return t.operation.Path, nil
}

// shape returns the text as it is known at start-up.
func (t *target) shape() string {
	return template.Join(t.text.Shape(), func(string) string { return openapi.Value })
}

func (t *target) pathShape() string {
	path, _, _ := strings.Cut(t.shape(), "?")
	return openapi.Placeholder.ReplaceAllString(path, openapi.Value)
}

func (t *target) queryNames() (names []string) {
	_, query, _ := strings.Cut(t.shape(), "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(name); err == nil {
			name = plain
		}
		if name != "" && !strings.Contains(name, openapi.Value) {
			names = append(names, name)
		}
	}
	return append(names, t.queryParams()...)
}

func (t *target) queryParams() []string {
	return slices.DeleteFunc(slices.Clone(keysOf(t.params)), func(name string) bool { return slices.Contains(t.inPath, name) })
}

func (t *target) fill(base *url.URL, scope template.Scope) (*url.URL, error) {
	written, err := t.write(scope)
	if err != nil {
		return nil, err
	}
	if !t.isLink {
		written = strings.TrimSuffix(base.String(), "/") + written
	} else if strings.HasPrefix(written, "/") && !strings.HasPrefix(written, "//") {
		written = base.Scheme + "://" + base.Host + written
	}
	address, err := parseAddress(written)
	if err != nil {
		return nil, err
	}
	pairs, err := t.query(scope)
	if address.RawQuery != "" {
		pairs = slices.Insert(pairs, 0, address.RawQuery)
	}
	address.RawQuery = strings.Join(pairs, "&")
	return address, err
}

func (t *target) write(scope template.Scope) (string, error) {
	parts, err := singleParts(t.text, scope)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for i, part := range parts {
		var piece string
		switch inQuery := strings.Contains(out.String(), "?"); {
		case part.IsFixed() && inQuery:
			piece = repair(part.Text)
		case part.IsFixed():
			piece, err = t.writeFixed(part.Text, scope)
		case i == 0:
			link, _, _ := strings.Cut(strings.TrimSpace(part.Text), "#")
			piece = repair(link)
		case inQuery:
			piece = escape(part.Text)
		default:
			piece, err = segment(part.String(), part.Text)
		}
		if err != nil {
			return "", err
		}
		out.WriteString(piece)
	}
	return out.String(), nil
}

// writeFixed fills in the params of a piece of the path.
func (t *target) writeFixed(text string, scope template.Scope) (string, error) {
	path, _, _ := strings.Cut(text, "?")
	var out strings.Builder
	done := 0
	for _, at := range openapi.Placeholder.FindAllStringSubmatchIndex(path, -1) {
		name := path[at[2]:at[3]]
		value, err := singleValue(t.params.Get(name), scope)
		if err != nil {
			return "", fmt.Errorf("the parameter %s: %w", name, err)
		}
		escaped, err := segment("the parameter "+name, value)
		if err != nil {
			return "", err
		}
		out.WriteString(repair(path[done:at[0]]) + escaped)
		done = at[1]
	}
	return out.String() + repair(text[done:]), nil
}

func (t *target) query(scope template.Scope) (pairs []string, err error) {
	for _, name := range t.queryParams() {
		value, err := t.params.Get(name).Fill(scope)
		if err != nil {
			return nil, err
		}
		texts, err := textsOf(value)
		// A filter that is silently left out would widen the call.
		if err == nil && texts == nil {
			err = errors.New("the value is null or an empty list")
		}
		if err != nil {
			return nil, fmt.Errorf("the parameter %s: %w", name, err)
		}
		if len(texts) > 1 && t.operation != nil && t.operation.Separator(name) != "" {
			texts = []string{strings.Join(texts, t.operation.Separator(name))}
		}
		for _, text := range texts {
			pairs = append(pairs, escape(name)+"="+escape(text))
		}
	}
	return pairs, nil
}

// checkQueryValues refuses an empty value that the file does not spell out, as many servers take an empty filter for none.
func (t *target) checkQueryValues(scope template.Scope) error {
	// An empty value in the path has been refused already.
	check := func(text *template.Template) (any, error) {
		parts, err := text.Parts(scope)
		for _, part := range parts {
			texts, _ := textsOf(part.Value)
			if !part.IsFixed() && slices.Contains(texts, "") {
				return nil, fmt.Errorf("%v is empty, and with an empty value in its query the call might change more than is meant", part.Reference)
			}
		}
		return nil, err
	}
	_, textErr := t.text.Walk(check)
	_, paramsErr := t.params.Walk(check)
	return errors.Join(textErr, paramsErr)
}

// segment also refuses dots between slashes, as some servers undo the escapes before they read the path.
func segment(name, value string) (string, error) {
	if value == "" || dotSegment.MatchString(value) {
		return "", fmt.Errorf("%s is %q, which would lead to another path", name, value)
	}
	return escape(value), nil
}

func escape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// repair escapes what cannot stand in an address. With one such letter in a path, net/url would undo all of its escapes.
func repair(text string) string {
	return unfit.ReplaceAllStringFunc(text, func(found string) string {
		if len(found) > 1 && found[0] == '%' {
			return found
		}
		return escape(found)
	})
}

func parseAddress(written string) (*url.URL, error) {
	address, err := url.Parse(written)
	if err != nil || address.Hostname() == "" || defaultPorts[address.Scheme] == "" {
		return nil, errors.New("expected a whole address that starts with http:// or https://")
	}
	address.Fragment = ""
	return address, nil
}

func origin(address *url.URL) string {
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), cmp.Or(address.Port(), defaultPorts[address.Scheme]))
}
