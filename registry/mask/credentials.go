package mask

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const credentialWords = `password|passwd|secret|token|api[-_]?key|access[-_]?key|private[-_]?key|subscription[-_]?key|signature|credentials?`

var (
	credentialHeader = regexp.MustCompile(`(?i)authorization|cookie|(^|-)auth(-|$)|session-?id|` + credentialWords)
	// aboutCredentials finds the headers that tell of a credential and hold none.
	aboutCredentials = regexp.MustCompile(`(?i)^access-control-(allow|expose|request)-|^(x-)?rate-?limit-(limit|remaining|reset|used)|` +
		`-(type|expires(-in|-at)?|expiry|expiration|ttl|scopes?|algorithm|method|version)$`)
	// commonplace is what a name alone cannot make a secret of, since it would be hidden wherever it stands.
	commonplace = regexp.MustCompile(`(?i)^(true|false|null|<nil>|none|undefined)\W*$`)
	word        = regexp.MustCompile(`^\pL+$`)
	// Each of these captures a credential in running text: in a URL, a form, a log, JSON or XML.
	// A text that lacks one of the signs is spared the search.
	credentialInText = []struct {
		signs []string
		*regexp.Regexp
	}{
		{[]string{"://", "@"}, regexp.MustCompile(`://[^/\s:@"]*:([^/\s"]+)@`)},
		{[]string{"="}, regexp.MustCompile(`(?i)(?:^|[?&;])(?:[\w.-]*(?:` + credentialWords + `)|key|sig|pwd|auth)=([^&#\s"'<]+)`)},
		{[]string{"="}, regexp.MustCompile(`(?i)(?:^|[\s,({\[])[\w.-]*(?:` + credentialWords + `)=(?:"((?:[^"\\]|\\.)+)"|'([^']+)'|([^\s"'&]*[^\s"'&,;)}\]]))`)},
		{[]string{`"`, ":"}, regexp.MustCompile(`(?i)"[\w.-]*(?:` + credentialWords + `)"\s*:\s*"((?:[^"\\]|\\.)+)"`)},
		{[]string{"<", ">"}, regexp.MustCompile(`(?i)<(?:\w+:)?\w*(?:` + credentialWords + `)(?:\s[^>]*)?>([^<\s][^<]*)<`)},
		{[]string{"Bearer "}, regexp.MustCompile(`\bBearer ([\w.~+/=-]{8,})`)},
	}
)

// maxLearned bounds the credentials taken from one text, and so the work of masking it.
const maxLearned = 100

// learn adds the credentials that s shows by the names in front of them.
func (m *Masker) learn(s string) {
	for _, re := range credentialInText {
		if slices.ContainsFunc(re.signs, func(sign string) bool { return !strings.Contains(s, sign) }) {
			continue
		}
		for _, found := range re.FindAllStringSubmatch(s, maxLearned) {
			value := cmp.Or(found[1:]...)
			if unquoted := len(found) > 2 && found[len(found)-1] != ""; unquoted && word.MatchString(value) && !commonplace.MatchString(value) {
				// As in "signature=valid", it may be no secret, so it is hidden only together with its name.
				value = strings.TrimLeft(found[0], " \t\r\n,({[")
			}
			m.addPart(value)
			if plain, err := url.QueryUnescape(value); err == nil {
				m.addPart(plain)
			}
		}
	}
}

func (m *Masker) addPart(s string) {
	// A field that is hidden already may be found without its last bracket.
	if !commonplace.MatchString(s) && s+"]" != Hidden {
		m.addLeaves(s, minPart)
	}
}

func holdsCredential(header string) bool {
	return credentialHeader.MatchString(header) && !aboutCredentials.MatchString(header)
}

// learnHeader adds the credentials in a header, and says whether it is one that holds some.
func (m *Masker) learnHeader(name, value string) bool {
	if !holdsCredential(name) {
		m.learn(value)
		return false
	}
	known := len(m.secrets)
	defer func() { m.credentials = append(m.credentials, m.secrets[known:]...) }()
	m.addPart(value)
	if scheme, credential, ok := strings.Cut(value, " "); ok && !strings.Contains(scheme, "=") {
		m.addPart(credential)
		if pair, err := base64.StdEncoding.DecodeString(credential); err == nil && strings.EqualFold(scheme, "basic") {
			_, password, _ := strings.Cut(string(pair), ":")
			m.addPart(password)
		}
	}
	for _, cookie := range cookies(name, value) {
		// Short cookies hold settings, such as a language.
		m.addLeaves(cookie.Value, 2*minPart)
	}
	return true
}

func cookies(name, value string) []*http.Cookie {
	header := http.Header{http.CanonicalHeaderKey(name): {value}}
	return append((&http.Request{Header: header}).Cookies(), (&http.Response{Header: header}).Cookies()...)
}
