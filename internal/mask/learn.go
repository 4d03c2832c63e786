package mask

import (
	"encoding/base64"
	"net/http"
	"strings"
)

// minCookie leaves out the cookies that hold settings, such as a language.
const minCookie = 8

// learnValue adds the credential that stands after a name, with its parts. What may be prose is hidden only where it stands.
func (m *Masker) learnValue(name, value string, prose bool) {
	if prose {
		return
	}
	if start, _, isCut := strings.Cut(value, ellipsis); isCut {
		value = start + ellipsis
	}
	m.learnEscaped(value)
	if scheme, credential, ok := strings.Cut(value, " "); ok && isScheme(name, scheme) {
		m.learnEscaped(credential)
		m.learnBasic(credential)
	}
	if !isCookie(name) {
		return
	}
	header := http.Header{"Cookie": {value}}
	cookies := (&http.Request{Header: header}).Cookies()
	if strings.Contains(strings.ToLower(name), "set") {
		// The rest are its attributes.
		cookies = cookies[:min(len(cookies), 1)]
	}
	for _, cookie := range cookies {
		if len(cookie.Value) >= minCookie {
			m.learnEscaped(cookie.Value)
		}
	}
}

func isCookie(name string) bool { return strings.Contains(strings.ToLower(name), "cookie") }

func isAuthorization(name string) bool { return strings.Contains(strings.ToLower(name), "auth") }

// isScheme says whether the first word of a value only says what kind of credential follows.
func isScheme(name, word string) bool {
	if isAuthorization(name) && !strings.Contains(word, "=") {
		return true
	}
	return strings.EqualFold(word, "bearer") || strings.EqualFold(word, "basic") || strings.EqualFold(word, "token")
}

func (m *Masker) learnBasic(credential string) {
	pair, err := base64.StdEncoding.DecodeString(credential)
	if _, password, ok := strings.Cut(string(pair), ":"); ok && err == nil && isText(pair) {
		m.learnEscaped(password)
	}
}

// learnEscaped adds a value as it is written, and as each kind of escape would have it.
func (m *Masker) learnEscaped(value string) {
	if strings.Contains(value, Hidden) || !isValue(value) {
		return
	}
	m.AddNamed(value)
	m.AddNamed(unescaped(value)...)
}

// LearnField adds the credentials in a text that has a name, such as a header or an attribute of a span. It says whether there are any.
func (m *Masker) LearnField(name, value string) bool {
	m.inflated = 0
	return m.learnField(name, value)
}

func (m *Masker) learnField(name, value string) bool {
	named := holdsCredential(name, value)
	if named {
		m.learnValue(name, value, false)
	}
	inside := m.learn(view{text: value})
	return named || inside
}

// Field hides the secrets in a text that has a name, and all of it if that is the name of a credential.
func (m *Masker) Field(name, value string) string {
	m.inflated = 0
	return m.field(name, value)
}

func (m *Masker) field(name, value string) string {
	if holdsCredential(name, value) {
		return Hidden
	}
	return m.text(value)
}
