//go:build ruleguard

// Package lint holds the project's own rules for the linter: one effect to a statement.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

func effectInHeader(m dsl.Matcher) {
	m.Match(`$*_ = $*_`, `$_ += $_`, `$_ -= $_`, `$_ |= $_`, `$_++`, `$_--`).
		Where(m["$$"].Node.Parent().Is("IfStmt") || m["$$"].Node.Parent().Is("SwitchStmt")).
		Report("put the assignment on a line of its own")
}

func severalAssignments(m dsl.Matcher) {
	m.Match(`$a, $b, $*_ = $c, $d, $*_`, `$a, $b, $*_ := $c, $d, $*_`).
		Where(m["a"].Text != m["d"].Text || m["b"].Text != m["c"].Text).
		Report("give each assignment a line of its own")
}

func mapAsConditional(m dsl.Matcher) {
	m.Match(`map[bool]$_{$*_}[$_]`).Report("write an if")
}

func eagerErrors(m dsl.Matcher) {
	m.Match(`cmp.Or($*_, $f($*_), $*_)`).
		Where(m["$$"].Type.Is("error") && !m["f"].Text.Matches(`^(errors\.New|fmt\.Errorf|context\.Cause|.*\.Err)$`)).
		Report("the call is made even after an error; check each error in turn")
}
