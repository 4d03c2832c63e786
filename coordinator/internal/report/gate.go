package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

var gateWords = map[string]string{
	"continued": "it passed only after somebody continued it",
	"missing":   "no run with the labels has it, in the environments that count", "unfinished": "its run has not finished", "changed": "it has been edited since", "cut short": "a wait was cut short",
	"hook failed": "an after-run hook of its run did not pass",
}

// Gate lists what keeps a gate shut, and what is quarantined.
func (s Style) Gate(g *apiv1.CheckGateResponse, labels map[string]string) string {
	var rows [][]string
	for _, e := range g.GetEntries() {
		rows = append(rows, []string{e.GetState(), e.GetPlace(), e.GetName(), list(gateRun(e), gateReason(g, e))})
	}
	lines := Columns(rows, "  ")
	for _, line := range notChecked(g) {
		lines = append(lines, s.paint(yellow, Line("Not checked: "+line)))
	}
	out := strings.Join(append(lines, ""), "\n")
	var runs []string
	for _, id := range g.GetRuns() {
		runs = append(runs, fmt.Sprint(id))
	}
	counts := fmt.Sprintf("for %s: %d of %s passed", list(gateSubjects(g, labels)...), g.GetPassed(), Count(int(g.GetScenarios()), "scenario"))
	if len(runs) == 1 {
		counts += ", in run " + runs[0]
	} else if len(runs) > 1 {
		counts += ", in runs " + list(runs...)
	}
	if g.GetOpen() {
		return out + s.paint(green, "The gate is open "+Line(counts)+".") + "\n"
	}
	return out + s.paint(red, "The gate is shut "+Line(counts)+".") + "\n"
}

func gateRun(e *apiv1.GateEntry) string {
	switch {
	case e.GetRun() == 0:
		return ""
	case e.GetDeleted():
		return fmt.Sprintf("run %d in %s, since deleted", e.GetRun(), e.GetSetup())
	}
	return fmt.Sprintf("run %d in %s", e.GetRun(), e.GetSetup())
}

// GateMarkdown is [Style.Gate] for a pull request or a job's page. server is the address of a shared coordinator, or empty.
func GateMarkdown(g *apiv1.CheckGateResponse, labels map[string]string, server string) string {
	m := &markdown{}
	switch {
	case !g.GetOpen():
		m.line("### ❌ Stepmesh: the gate is shut")
	case g.GetPassed() < g.GetScenarios() || g.GetNotChecked() != nil:
		m.line("### ⚠️ Stepmesh: the gate is open, with exceptions")
	default:
		m.line("### ✅ Stepmesh: the gate is open")
	}
	m.paragraph(fmt.Sprintf("**%d of %s passed** for %s", g.GetPassed(), Count(int(g.GetScenarios()), "scenario"), list(codes(gateSubjects(g, labels))...)))
	m.texts("Not checked", notChecked(g))
	var items []string
	for _, e := range g.GetEntries() {
		run := code(gateRun(e))
		if run != "" && !e.GetDeleted() {
			run = link(run, fmt.Sprintf("%s/runs/%d", strings.TrimRight(server, "/"), e.GetRun()))
		}
		items = append(items, "**"+e.GetState()+"**: "+list(code(e.GetName()), code(e.GetPlace()), run, code(gateReason(g, e))))
	}
	m.list("Not passed, or in quarantine", items, max(len(items), int(g.GetScenarios()-g.GetPassed())))
	m.texts("How the scenarios were chosen", g.GetTouched().GetRemarks())
	return m.out.String()
}

func gateSubjects(g *apiv1.CheckGateResponse, labels map[string]string) []string {
	if g.GetTested() == nil {
		return Labels(labels)
	}
	return append([]string{g.GetTested().GetComponent() + " " + g.GetTested().GetVersion()}, Labels(labels)...)
}

func gateReason(g *apiv1.CheckGateResponse, e *apiv1.GateEntry) string {
	words := gateWords[e.GetState()]
	if g.GetTested() != nil && e.GetState() == "missing" {
		words = "it has not run against this version, in the runs that count"
	}
	return list(cmp.Or(words, e.GetDetail()), Quarantine(e.GetQuarantine()))
}

func notChecked(g *apiv1.CheckGateResponse) []string {
	var lines []string
	for _, missed := range g.GetNotChecked() {
		lines = append(lines, verdict.DescribeNotChecked(missed))
	}
	return lines
}
