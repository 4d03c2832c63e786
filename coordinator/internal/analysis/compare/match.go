package compare

import (
	"slices"
	"strconv"
	"strings"
)

// group is some entries of a report that it does not tell apart, with the scenarios that they may be of.
type group struct {
	entries    []*entry
	candidates []*scenario
}

// matcher finds the scenarios that a report means.
type matcher struct {
	at     map[place]*scenario
	byName map[string][]*scenario
}

// match puts each entry in one group.
func match(scenarios []*scenario, entries []*entry) []group {
	m := &matcher{at: map[place]*scenario{}, byName: map[string][]*scenario{}}
	var uris []string
	for _, s := range scenarios {
		if s.written == nil {
			continue
		}
		uris = append(uris, s.uri)
		m.at[place{s.uri, s.line}] = s
		for _, name := range namesOf(s.written) {
			m.byName[name] = append(m.byName[name], s)
		}
	}
	theirs, inFile := groupBy(entries, func(e *entry) string { return e.uri })
	ours := pairFiles(slices.Compact(uris), theirs)
	var groups []group
	for _, uri := range theirs {
		if uri == "" {
			groups = append(groups, m.named(inFile[uri], fitOfScope)...)
		} else {
			groups = append(groups, m.located(inFile[uri], ours[uri])...)
		}
	}
	return groups
}

// located matches the entries of one file by their lines. If the file has changed since, as by a new tag, it goes by their names.
func (m *matcher) located(entries []*entry, uri string) []group {
	moved := slices.ContainsFunc(entries, func(e *entry) bool {
		s := m.at[place{uri, e.line}]
		return s == nil || !isNameAtLine(e.name, s.written)
	})
	if moved {
		return m.named(entries, func(_ string, s *scenario) int {
			if s.uri != uri {
				return 0
			}
			return 1
		})
	}
	lines, atLine := groupBy(entries, func(e *entry) uint32 { return e.line })
	var groups []group
	for _, line := range lines {
		groups = append(groups, group{atLine[line], []*scenario{m.at[place{uri, line}]}})
	}
	return groups
}

// named gives the entries of one name the scenarios of that name which fit their scope best.
func (m *matcher) named(entries []*entry, fit func(scope string, s *scenario) int) []group {
	type key struct{ scope, name string }
	keys, byKey := groupBy(entries, func(e *entry) key {
		name, _ := m.unnumbered(e.name)
		return key{e.scope, name}
	})
	var groups []group
	for _, k := range keys {
		best := 1
		for _, s := range m.byName[k.name] {
			best = max(best, fit(k.scope, s))
		}
		candidates := slices.DeleteFunc(slices.Clone(m.byName[k.name]), func(s *scenario) bool { return fit(k.scope, s) < best })
		groups = append(groups, m.split(group{byKey[k], candidates})...)
	}
	return groups
}

// unnumbered takes off the number that godog and JUnit 4 give to each scenario of a file that shares its name.
func (m *matcher) unnumbered(name string) (rest string, number int) {
	name = plain(name)
	if m.byName[name] != nil {
		return name, 0
	}
	// Under JUnit 4, Surefire calls a scenario that has no name after its feature.
	if strings.HasPrefix(name, "(") && strings.HasSuffix(name, ")") && m.byName[""] != nil {
		return "", 0
	}
	return cutNumber(name)
}

func cutNumber(name string) (rest string, number int) {
	mark := strings.LastIndexByte(name, '#')
	number, err := strconv.Atoi(name[mark+1:])
	if mark < 0 || err != nil {
		return name, 0
	}
	return plain(name[:mark]), number
}

// split pairs entries with scenarios by their numbers. Those count only what the runner has selected, so all must be there.
func (m *matcher) split(g group) []group {
	if len(g.candidates) == 0 {
		var unknown []group
		for _, e := range g.entries {
			unknown = append(unknown, group{entries: []*entry{e}})
		}
		return unknown
	}
	if len(g.entries) != len(g.candidates) || g.candidates[0].uri != g.candidates[len(g.candidates)-1].uri {
		return []group{g}
	}
	pairs := make([]group, len(g.entries))
	for _, e := range g.entries {
		_, number := m.unnumbered(e.name)
		if number < 1 || number > len(pairs) || pairs[number-1].entries != nil {
			return []group{g}
		}
		pairs[number-1] = group{[]*entry{e}, g.candidates[number-1 : number]}
	}
	return pairs
}

// groupBy returns the keys in the order in which they first come.
func groupBy[K comparable](entries []*entry, keyOf func(*entry) K) ([]K, map[K][]*entry) {
	var keys []K
	groups := map[K][]*entry{}
	for _, e := range entries {
		key := keyOf(e)
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], e)
	}
	return keys, groups
}
