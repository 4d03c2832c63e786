package sender

import (
	"net/http"
	"slices"
)

// managed holds the headers that net/http looks up itself. It would miss them in another case, and add its own.
var managed = []string{
	"Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Content-Type", "Date", "Expect", "Host",
	"Proxy-Authorization", "Range", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "User-Agent",
}

// Spell returns headers for the wire, with their names in the case of the given ones. HTTP gives case no meaning, but some servers do.
// Of two spellings, the first counts. The result is not for looking up.
func Spell(header http.Header, names []string) http.Header {
	spelt := header.Clone()
	done := map[string]bool{}
	for _, name := range slices.Concat(names, []string{"SOAPAction"}) {
		key := http.CanonicalHeaderKey(name)
		if header[key] == nil || done[key] || slices.Contains(managed, key) {
			continue
		}
		done[key] = true
		delete(spelt, key)
		spelt[name] = header[key]
	}
	return spelt
}

// speller comes last, so that what traces and records a request finds its headers.
type speller struct {
	base  http.RoundTripper
	names []string
}

func (s speller) RoundTrip(request *http.Request) (*http.Response, error) {
	spelt := *request
	spelt.Header = Spell(request.Header, s.names)
	return s.base.RoundTrip(&spelt)
}
