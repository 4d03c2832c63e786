package mask

import (
	"regexp"
	"strings"
	"unicode"
)

// userInfo reads the password in scheme://user:password@host, and a token that stands in place of the user.
func (s *scanner) userInfo(start int) int {
	authority := s.text[start : start+lengthUpTo(s.text[start:], "/ \t\r\n\"")]
	end := strings.LastIndexByte(authority, '@')
	if end < 0 {
		return start
	}
	user, password, _ := strings.Cut(authority[:end], ":")
	if isToken(user) && (password == "" || password == "x-oauth-basic") {
		s.add("", span{start, start + len(user)})
		return start + end
	}
	return s.add("", span{start + end - len(password), start + end})
}

const (
	// A user's name is taken for a token from one of these lengths. The first is for one with capitals.
	minMixedToken = 12
	minToken      = 20
)

func isToken(user string) bool {
	if !strings.ContainsFunc(user, unicode.IsDigit) || strings.ContainsAny(user, "@%") {
		return false
	}
	return len(user) >= minToken || len(user) >= minMixedToken && strings.ContainsFunc(user, unicode.IsUpper)
}

var network = regexp.MustCompile(`^@(?:tcp[46]?|unix)\(`)

// dataSource reads the password in user:password@tcp(host), from its at sign.
func (s *scanner) dataSource(at int) int {
	if !network.MatchString(s.ahead(at)) {
		return at
	}
	before := s.behind(at)
	login := before[strings.LastIndexAny(before, " \t\r\n\"'`")+1:]
	_, password, _ := strings.Cut(login, ":")
	// In a URL it has been read already.
	if !strings.HasPrefix(password, "//") {
		s.add("", span{at - len(password), at})
	}
	return at
}

var userFlag = regexp.MustCompile(`^(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])(["']?)([^\s:"']*):`)

// curlLogin reads the password in curl -u user:password. It returns 0 if there is none.
func (s *scanner) curlLogin(at int) int {
	if at <= s.firstCurl || s.text[at-1] != ' ' {
		return 0
	}
	found := userFlag.FindStringSubmatch(s.ahead(at))
	// Other commands take the numbers of a user and a group so.
	if found == nil || isNumber(found[2]) && isNumber(s.wordAt(at+len(found[0]))) {
		return 0
	}
	start := at + len(found[0])
	if found[1] == "" {
		return s.add("", s.word(start))
	}
	return s.add("", span{start, start + lengthUpTo(s.text[start:], found[1]+"\n")})
}

func (s *scanner) wordAt(start int) string {
	rest := s.ahead(start)
	return rest[:nameLength(rest)]
}
