package tracecheck

import (
	"cmp"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

// resembles says whether somebody who wrote a row probably meant what a span has for it.
func (s *span) resembles(row builtin.Row, value string) bool {
	route := s.GetTextAttributes()["http.route"]
	isRoute := route != "" && strings.HasSuffix(value, route)
	written := loosely(row.Value)
	value = loosely(value)
	switch {
	case fitsAround(wildcard.Split(written, -1), value), sameNumber(written, value):
		return true
	case row.Key == builtin.KeyName && isSlip(written, value):
		return true
	case !number.MatchString(value) && strings.HasSuffix(value, "."+written):
		return true
	}
	meant, isAddress := readAddress(written)
	actual, hasAddress := readAddress(value)
	if isAddress && hasAddress {
		return meant.mayBe(actual, isRoute)
	}
	return strings.Contains(words(value), words(written))
}

// urlKeys holds the attributes in which OpenTelemetry puts what was requested, today and in its earlier conventions.
var urlKeys = []string{"url.full", "http.url", "url.path", "http.target"}

// requestLike returns the attribute by which a span is of the request that a name describes, or "". A client's span is named by its method alone.
func (s *span) requestLike(name string) string {
	meant, isAddress := readAddress(loosely(name))
	if !isAddress {
		return ""
	}
	attributes := s.GetTextAttributes()
	method := cmp.Or(attributes["http.request.method"], attributes["http.method"])
	for _, key := range urlKeys {
		actual, hasAddress := readAddress(loosely(method + " " + attributes[key]))
		if hasAddress && meant.mayBe(actual, attributes["http.route"] != "") {
			return key
		}
	}
	return ""
}

var (
	wildcard  = regexp.MustCompile(`\.?\*|\.\+|\.\.\.|…`)
	notDigits = regexp.MustCompile(`\D`)
	number    = regexp.MustCompile(`^-?\d+(\.\d+)?(e[+-]\d+)?$`)
	// hexID finds an id of which another may have only digits by chance.
	hexID = regexp.MustCompile(`^[0-9a-fA-F]{6,}$`)
)

// loosely drops case, spaces, quotes and the anchors of a regular expression.
func loosely(text string) string {
	return strings.ToLower(strings.Trim(strings.Join(strings.Fields(text), " "), `"'^$`))
}

// words returns those of a text, each between spaces.
func words(text string) string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("/,:;()", r) })
	return " " + strings.Join(parts, " ") + " "
}

// longName is the length from which two names that are one slip apart are hardly two operations, as GET and SET are.
const longName = 8

func isSlip(written, name string) bool {
	sameDigits := notDigits.ReplaceAllString(written, "") == notDigits.ReplaceAllString(name, "")
	return len(written) >= longName && sameDigits && spelling.Slip(written, name)
}

// maxExactDigits is what a float64 keeps. Longer numbers are ids.
const maxExactDigits = 15

func sameNumber(written, value string) bool {
	a, errWritten := strconv.ParseFloat(strings.Replace(written, ",", ".", 1), 64)
	b, errValue := strconv.ParseFloat(value, 64)
	return errWritten == nil && errValue == nil && a == b && len(written) <= maxExactDigits
}

// The types of value, as a message words them.
const (
	aText    = "a text"
	aNumber  = "a number"
	aBoolean = "true or false"
)

func typeOf(value string) string {
	switch {
	case number.MatchString(value):
		return aNumber
	case strings.EqualFold(value, "true"), strings.EqualFold(value, "false"):
		return aBoolean
	}
	return aText
}

// canBe says whether an attribute with values of a type could ever have the one that is written.
func canBe(written, valueType string) bool {
	return valueType == aText || valueType == typeOf(written) || valueType == aNumber && hexID.MatchString(written)
}

// address is a path, a route or a URL, with what stands in front of it. Each part may be left out.
type address struct {
	method, host, port string
	// path has no slash at its end, and a mark for each parameter.
	path  string
	query []string
}

// The marks of parameters.
const (
	oneSegment   = "\x00"
	manySegments = "\x01"
)

var (
	// parameter finds whatever a route has in brackets or after a colon, and wildcards.
	parameter = regexp.MustCompile(`\{[^}]*\}+|\((?:[^()]|\([^()]*\))*\)|<[^>]*>|\[[^\]]*\]+|\B:\w+[*+?]?|\*+\w*|\.[*+]|…`)
	// takesSlashes finds what lets a parameter cover more than one segment.
	takesSlashes = regexp.MustCompile(`path|\*|\.\+|\.\.\.|…|\+$`)
	// urlStart finds a scheme with its host, or a host with its port.
	urlStart = regexp.MustCompile(`^(?:[a-z][a-z0-9+.-]*://([^/?]*)|([^/?]+:\d+))`)
	escape   = regexp.MustCompile(`%[0-9a-f]{2}`)
	markedAs = strings.NewReplacer("/"+manySegments, "(/.*)?", manySegments, ".*", oneSegment, "[^/]*")
)

func markOf(parameter string) string {
	if takesSlashes.MatchString(parameter) {
		return manySegments
	}
	return oneSegment
}

func readAddress(text string) (a address, isAddress bool) {
	text = parameter.ReplaceAllStringFunc(text, markOf)
	slash := strings.Index(text, "/")
	if slash < 0 {
		return address{}, false
	}
	start := strings.LastIndex(text[:slash], " ") + 1
	if before := strings.Fields(text[:start]); len(before) > 0 {
		a.method = before[len(before)-1]
	}
	text = strings.TrimPrefix(text[start:], "^")
	if found := urlStart.FindStringSubmatch(text); found != nil {
		a.host, a.port, _ = strings.Cut(strings.Replace(found[1]+found[2], "localhost", "127.0.0.1", 1), ":")
		text = text[len(found[0]):]
	}
	path, query, _ := strings.Cut(text, "?")
	if path != "" {
		a.path = "/" + unescaped(strings.Trim(path, "/"))
	}
	a.query = strings.FieldsFunc(unescaped(query), func(r rune) bool { return r == '&' })
	return a, true
}

// unescaped also takes a plus for a space, as it does so on both sides.
func unescaped(text string) string {
	return escape.ReplaceAllStringFunc(strings.ReplaceAll(text, "+", " "), func(code string) string {
		plain, _ := hex.DecodeString(code[1:])
		return string(plain)
	})
}

// mayBe says whether an address that is written agrees with a span's in each part that both have.
func (a address) mayBe(actual address, isRoute bool) bool {
	agree := func(written, value string) bool {
		return written == "" || value == "" || covers(written, value) || covers(value, written)
	}
	if !agree(a.method, actual.method) || !agree(a.host, actual.host) || !agree(a.port, actual.port) {
		return false
	}
	for _, pair := range a.query {
		if len(actual.query) > 0 && !slices.ContainsFunc(actual.query, func(other string) bool { return agree(pair, other) }) {
			return false
		}
	}
	if isRoute && a.path != "" && !strings.Contains(a.path, manySegments) {
		// The route /users/me is not the route /users/{id}.
		return covers(actual.path, a.path)
	}
	return agree(a.path, cmp.Or(actual.path, "/"))
}

// covers says whether filling in the parameters of one text can give another.
func covers(marked, text string) bool {
	if !strings.ContainsAny(marked, oneSegment+manySegments) {
		return marked == text
	}
	if text == "/" {
		return marked == "/"+manySegments
	}
	matches, _ := regexp.MatchString("^"+markedAs.Replace(regexp.QuoteMeta(marked))+"$", text)
	return matches
}
