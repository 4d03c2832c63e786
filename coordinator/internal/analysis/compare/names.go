package compare

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
)

// plain leaves single spaces, as XML and the runners each trim in their own way.
func plain(name string) string { return strings.Join(strings.Fields(name), " ") }

func dashed(parts ...string) string {
	return plain(strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), " - "))
}

// namesOf returns all that the runners call a scenario.
func namesOf(s *gherkin.Scenario) []string {
	names := slices.Concat([]string{plain(s.Pickle.Name), behavesName(s)}, formattersNames(s), platformsNames(s))
	slices.Sort(names)
	return slices.Compact(names)
}

// isNameAtLine allows for what behave adds to the name of a row, which a project can configure.
func isNameAtLine(name string, s *gherkin.Scenario) bool {
	name = plain(name)
	if name == plain(s.Pickle.Name) {
		return true
	}
	if s.Row == nil {
		return false
	}
	if strings.Contains(name, "-- @") {
		return strings.HasPrefix(name+" ", plain(s.Pickle.Name+" -- @"+rowNumber(s))+" ")
	}
	return name == plain(s.Definition.Name) || strings.HasPrefix(name, plain(s.Pickle.Name)+" ")
}

// rowNumber is as in "2.1", for the first row of the second examples.
func rowNumber(s *gherkin.Scenario) string {
	return fmt.Sprintf("%d.%d", slices.Index(s.Definition.Examples, s.Examples)+1, s.RowNumber)
}

func behavesName(s *gherkin.Scenario) string {
	if s.Row == nil {
		return plain(s.Pickle.Name)
	}
	return plain(s.Pickle.Name + " -- @" + rowNumber(s) + " " + s.Examples.Name)
}

// rowNames has a row's number alone, and with the name that the row fills in.
func rowNames(prefix string, s *gherkin.Scenario) []string {
	return []string{prefix + rowNumber(s), prefix + rowNumber(s) + ": " + s.Pickle.Name}
}

// formattersNames has those of Cucumber's own JUnit formatter, in JavaScript and Java.
func formattersNames(s *gherkin.Scenario) []string {
	rule := ""
	if s.Rule != nil {
		rule = s.Rule.Name
	}
	if s.Row == nil {
		return []string{dashed(rule, s.Definition.Name)}
	}
	var names []string
	for _, row := range slices.Concat(rowNames("#", s), rowNames("Example #", s)) {
		names = append(names, dashed(rule, s.Definition.Name, s.Examples.Name, row))
	}
	return names
}

// platformsParents has what stands above a scenario on the JUnit Platform, from its feature down. What has no name goes by its keyword.
func platformsParents(s *gherkin.Scenario) []string {
	parents := []string{s.Plan.GetFeature()}
	if s.Rule != nil {
		parents = append(parents, cmp.Or(s.Rule.Name, s.Rule.Keyword))
	}
	if s.Row != nil {
		parents = append(parents, cmp.Or(s.Definition.Name, s.Definition.Keyword), cmp.Or(s.Examples.Name, s.Examples.Keyword))
	}
	return parents
}

// platformsNames has those of each naming strategy: short, long, and long without the feature.
func platformsNames(s *gherkin.Scenario) []string {
	own := []string{cmp.Or(s.Definition.Name, s.Definition.Keyword)}
	if s.Row != nil {
		own = append(rowNames("Example #", s), s.Pickle.Name)
	}
	parents := platformsParents(s)
	var names []string
	for _, name := range own {
		names = append(names, plain(name), dashed(dashed(parents...), name), dashed(dashed(parents[1:]...), name))
	}
	return names
}

// fitOfScope is 0 if the class or suite of a JUnit case cannot be a scenario's, and higher the more it has of the scenario's path.
func fitOfScope(scope string, s *scenario) int {
	scope = plain(scope)
	parents := platformsParents(s.written)
	feature := plain(parents[0])
	unnumbered, _ := cutNumber(scope)
	if slices.Contains([]string{"", feature, plain(parents[len(parents)-1]), dashed(parents...)}, scope) || unnumbered == feature {
		return 1
	}
	// behave has the file first, as in "sub.pay.Pay by card". For a feature with no name it has the file's name again.
	ours := strings.TrimSuffix(s.uri, path.Ext(s.uri))
	theirs, found := strings.CutSuffix(scope, "."+cmp.Or(feature, path.Base(ours)))
	if !found {
		return 0
	}
	return closeness(strings.Split(strings.ReplaceAll(ours, "/", "."), "."), strings.Split(theirs, "."))
}
