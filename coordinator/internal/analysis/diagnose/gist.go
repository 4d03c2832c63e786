package diagnose

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// gist removes ids, times and amounts from a message, so that failures with one cause read the same.
// It holds the ids that a scenario has been seen to use, since an id of letters only looks like any word.
type gist map[string]bool

// maxGist bounds the text that is compared.
const maxGist = 4 << 10

var idName = regexp.MustCompile(`(?:^|[_.-])(?i:id|ids|uuid|guid|ref|reference)$|[a-z](?:Id|ID|Ref|Reference)$`)

func newGist(attempt *recordv1.Attempt) gist {
	g := gist{}
	for _, step := range attempt.GetSteps() {
		for _, try := range step.GetTries() {
			for key, value := range try.GetResult().GetChanges() {
				g.learnJSON(key, []byte(value.GetJson()))
			}
			g.learn("id", try.GetSent().GetExecution().GetId())
			for _, call := range try.GetResult().GetEvidence().GetCalls() {
				g.learnJSON("", call.GetRequest().GetBody())
				g.learnJSON("", call.GetResponse().GetBody())
				for _, header := range call.GetResponse().GetHeaders() {
					if header.GetName() == "Location" {
						g.learn("url", header.GetValue())
					} else if strings.HasSuffix(header.GetName(), "-Id") {
						g.learn("id", header.GetValue())
					}
				}
			}
		}
	}
	return g
}

func (g gist) learnJSON(name string, encoded []byte) {
	var value any
	if json.Unmarshal(encoded, &value) == nil {
		g.learn(name, value)
	}
}

func (g gist) learn(name string, value any) {
	switch v := value.(type) {
	case string:
		if u, err := url.Parse(v); err == nil && (u.Host != "" || name == "url") {
			// In the URL of a resource, collections and ids take turns, and an id comes last.
			if segments := strings.Split(strings.Trim(u.Path, "/"), "/"); len(segments) > 1 && strings.HasSuffix(segments[len(segments)-2], "s") {
				g[segments[len(segments)-1]] = true
			}
		} else if len(v) >= 4 && idName.MatchString(name) {
			g[v] = true
		}
	case []any:
		for _, item := range v {
			g.learn(name, item)
		}
	case map[string]any:
		for key, item := range v {
			g.learn(key, item)
		}
	}
}

var (
	// varying finds dates in words, e-mail addresses, UUIDs, ISO times and durations.
	varying = regexp.MustCompile(`(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?(?:\d\d? )?\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* +\d+` +
		`|[\w.+-]+@[\w-]+\.[\w.]+|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+ ?(?:Z|[+-]\d\d:?\d\d(?: [A-Z]{3,4})?)?)?` +
		`|\b(?:\d+(?:\.\d+)?(?:ns|µs|us|ms|s|m|h))+\b`)
	token = regexp.MustCompile(`-?[\pL\d]+(?:[_-][\pL\d]+)*`)
	// A number names a cause after one of these words, or with one of these in front of it.
	codeWord = regexp.MustCompile(`(?i)(?:code|error|errno|status|state|http|http/[\d.]+|fault|signal|reason)\W{0,4}$`)
	codeLike = regexp.MustCompile(`^(?:E|ERR|ERROR|ORA|SQL|PLS|HTTP|Error|error|err)[_-]?\d+$|^[A-Z]+(?:_[A-Z\d]+)+$`)
	// A number is also a status of HTTP if its reason follows, or if it is compared in a message about one.
	aboutHTTP = regexp.MustCompile(`(?i)\b(?:status|http|response code|responded|answered)\b`)
	compared  = regexp.MustCompile(`(?i)\b(?:expected|want|wanted|got|actual|received|returned|responded|answered|with|not|was|is|be|of)\W{1,4}$`)
	goesOn    = regexp.MustCompile(`^(?:[.,]\d| ?[€$£%]| [A-Z]{3}\b| \pL{3,}s\b| euro)`)
	reason    = regexp.MustCompile(`^ (?:OK|Bad |Un|Forbidden|Not |Conflict|Gone|Too |Internal|Service |Gateway|Method|Request )`)
	// amounts joins the parts of 1,200.50 or 12:30:05, and drops the plural after them.
	amounts = regexp.MustCompile(`#(?:[.,:/ ]?#)*(?:( \pL+?)s?\b)?`)
)

// telling returns the part of a message that is compared.
func telling(message string) string { return text.ClipMiddle(WithoutTraceback(message), maxGist) }

func (g gist) of(message string) string {
	text := varying.ReplaceAllString(strings.Join(strings.Fields(telling(message)), " "), "#")
	statuses := aboutHTTP.MatchString(strings.ReplaceAll(text, "http://", ""))
	var out strings.Builder
	copied := 0
	for _, at := range token.FindAllStringIndex(text, -1) {
		before := text[max(0, at[0]-16):at[0]]
		word := text[at[0]:at[1]]
		after := text[at[1]:]
		number, _ := strconv.Atoi(word)
		code := codeLike.MatchString(word) || len(word) <= 8 && codeWord.MatchString(before) ||
			http.StatusText(number) != "" && (reason.MatchString(after) || statuses && compared.MatchString(before) && !goesOn.MatchString(after))
		if g[word] || !code && g.varies(word) {
			out.WriteString(text[copied:at[0]] + "#")
			copied = at[1]
		}
	}
	return amounts.ReplaceAllString(out.String()+text[copied:], "#$1")
}

// names finds words with digits that are no ids, such as v2, utf8 and sha256.
var names = regexp.MustCompile(`^(?i:v\d+|(?:utf|sha|md|aes|rsa|base|ipv|u?int|float|tls|oauth|http|x|s|ec)-?\d{1,3})$`)

func (gist) varies(word string) bool {
	return strings.ContainsFunc(word, unicode.IsDigit) && !names.MatchString(word)
}
