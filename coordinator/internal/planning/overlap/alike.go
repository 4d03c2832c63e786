package overlap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kljensen/snowball/english"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
)

// fillers are the words that can be left out without changing a sentence's meaning. Words such as not, in, out and from are none.
var fillers = strings.Fields("a an the this that i we my our their his her its it there is are was were be been being am has have had " +
	"should will shall must does do did get gets got now then to with of for by as s")

// Alike returns each set of patterns, from more than one team, that have the same words
// and as many arguments, whatever their order, their endings and the fillers between them.
func Alike(c *catalog.Catalog) [][]*catalog.Entry {
	sets := map[string][]*catalog.Entry{}
	var order []string
	for _, e := range c.Entries() {
		if key := gist(e); key != "" && e.GetYieldsTo() == "" && e.GetDeprecation() == nil {
			sets[key] = append(sets[key], e)
			if len(sets[key]) == 2 {
				order = append(order, key)
			}
		}
	}
	var alike [][]*catalog.Entry
	for _, key := range order {
		if set := withoutTwins(sets[key]); set != nil {
			alike = append(alike, set)
		}
	}
	return alike
}

// withoutTwins keeps each shared pattern once. It returns nil if one team has all of the patterns.
func withoutTwins(set []*catalog.Entry) []*catalog.Entry {
	var kept []*catalog.Entry
	held := map[string]int{}
	for _, e := range set {
		held[e.Team()]++
		if !slices.ContainsFunc(kept, e.Twin) {
			kept = append(kept, e)
		}
	}
	if slices.Contains(slices.Collect(maps.Values(held)), len(kept)) {
		return nil
	}
	return kept
}

func gist(e *catalog.Entry) string {
	var stems []string
	for _, word := range catalog.Words(e.GetSource()) {
		if !slices.Contains(fillers, word) {
			stems = append(stems, english.Stem(word, true))
		}
	}
	if stems == nil || e.Err != nil {
		return ""
	}
	slices.Sort(stems)
	return fmt.Sprint(slices.Compact(stems), len(e.Compiled.Parameters()))
}
