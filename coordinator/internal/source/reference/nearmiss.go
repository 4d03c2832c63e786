package reference

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/fresh"
	"github.com/stepmesh/stepmesh/internal/spelling"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// NearMiss is plain text that was probably meant as a reference.
type NearMiss struct {
	Written string
	Meant   Reference
}

var braced = regexp.MustCompile(`\$\{([^{}\n]+)\}`)

// otherNames holds what other tools call the fresh values, in lower case and with no punctuation.
var otherNames = map[string]Reference{
	"uuid": {"new", "uuid"}, "guid": {"new", "uuid"}, "newuuid": {"new", "uuid"}, "randomuuid": {"new", "uuid"},
	"random": {"new", "word"}, "unique": {"new", "word"}, "newword": {"new", "word"}, "randomword": {"new", "word"}, "randomstring": {"new", "word"},
	"newnumber": {"new", "number"}, "randomnumber": {"new", "number"}, "randomint": {"new", "number"},
	"date": {"date", "today"}, "datetoday": {"date", "today"}, "tomorrow": {"date", "today+1"}, "yesterday": {"date", "today-1"},
}

var punctuation = strings.NewReplacer(".", "", "_", "", "-", "", ":", "", "(", "", ")", "")

// NearMisses returns those in a step's text, table and doc string, each once.
func NearMisses(step *recordv1.Step) []NearMiss {
	var misses []NearMiss
	for _, text := range texts(step) {
		for _, found := range braced.FindAllStringSubmatch(text, -1) {
			if withFresh.MatchString(found[0]) {
				continue
			}
			meant, ok := guess(strings.TrimSpace(found[1]))
			miss := NearMiss{found[0], meant}
			if ok && !slices.Contains(misses, miss) {
				misses = append(misses, miss)
			}
		}
	}
	return misses
}

func guess(name string) (Reference, bool) {
	// A name in capitals is a shell's variable, as ${HOME} and ${RANDOM} are.
	if name == strings.ToUpper(name) && name != "UUID" && !strings.Contains(name, ".") {
		return Reference{}, false
	}
	if r, ok := otherNames[punctuation.Replace(strings.ToLower(name))]; ok {
		return r, true
	}
	if fresh.Check("date", name) == nil && name != "working" {
		return Reference{"date", name}, true
	}
	typed, path, _ := strings.Cut(name, ".")
	if path == "" {
		return Reference{}, false
	}
	if typed == "parameter" || typed == "parameters" {
		return Reference{"param", path}, true
	}
	for _, source := range []string{"session", "param", "new", "date"} {
		r := Reference{source, path}
		if spelling.Slip(typed, source) && r.Check() == nil {
			return r, true
		}
	}
	return Reference{}, false
}
