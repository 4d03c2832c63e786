package report_test

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const page = "https://stepmesh.example/runs/7"

func TestASummaryHasCountsCausesChangesAndLinks(t *testing.T) {
	r := record(t, &recordv1.Run{Environment: "test", Labels: map[string]string{"pr": "12"}}, passed, failed)
	r.Page = page
	r.SinceLastPass = func(uint32) (int64, []string, error) { return 5, []string{"bank is at version 2, and was at 1"}, nil }
	assert.Equal(t, strings.ReplaceAll(`### ❌ [Stepmesh run 7](https://stepmesh.example/runs/7): failed

**2 scenarios: 1 passed, 1 failed** · in 'test' · 2s · 'pr=12'

**Not passed, by cause**

- **1 × failed**, team 'bank' · new
  - Step: 'When it pays'
  - Why: '80 <b> & 70'
  - In ['second'](https://stepmesh.example/runs/7/scenarios/1) 'a.feature:4'
  - Since the last pass, in run 5: 'bank is at version 2, and was at 1'
`, "'", "`"), written(t, "markdown", r))
}

func TestASummaryHasATickOnlyForAPlainPass(t *testing.T) {
	heading := func(r report.Record) string {
		first, _, _ := strings.Cut(written(t, "markdown", r), "\n")
		return first
	}
	const exceptions = "### ⚠️ Stepmesh run 7: passed, with exceptions"
	assert.Equal(t, "### ✅ Stepmesh run 7: passed", heading(record(t, &recordv1.Run{}, passed, passed)))
	assert.Equal(t, exceptions, heading(record(t, &recordv1.Run{}, passed, recordv1.Status_STATUS_SKIPPED)))
	assert.Equal(t, exceptions, heading(record(t, &recordv1.Run{NotChecked: []*recordv1.NotChecked{{Allowed: true}}}, passed, passed)))
	assert.Equal(t, "### ❌ Stepmesh run 7: failed", heading(record(t, &recordv1.Run{NotChecked: []*recordv1.NotChecked{{}}}, passed, passed)))
	assert.Equal(t, "### ❌ Stepmesh run 7: failed", heading(record(t, &recordv1.Run{LeftOut: []string{"one"}}, passed, passed)))
	assert.Contains(t, heading(record(t, &recordv1.Run{DryRun: true}, passed, passed)), "### Stepmesh run 7: a dry run")
	assert.Equal(t, "### Stepmesh: nothing was run", heading(report.Unstored(&recordv1.Run{Finished: record(t, &recordv1.Run{}, passed, passed).Run.GetFinished()}, nil, nil, nil)))
	for title, mark := range map[string]func(*recordv1.Scenario){
		"A wait was cut short": func(s *recordv1.Scenario) { s.Attempts[0].Steps[0].CutBy = "ada" },
		"Continued":            func(s *recordv1.Scenario) { s.Attempts[0].Holds = []*recordv1.Hold{{Continued: true}} },
		"Flaky":                func(s *recordv1.Scenario) { s.Attempts = append(s.Attempts, s.GetAttempts()[0]) },
	} {
		r := record(t, &recordv1.Run{}, passed, passed)
		for s := range r.Scenarios {
			mark(s)
		}
		assert.Equal(t, exceptions, heading(r))
		assert.Regexp(t, title+".*\n\n- `first` `a.feature:2`\n", written(t, "markdown", r))
	}
}

// everywhere returns the summaries of a run and of a gate, with one text in each place that a user can fill.
func everywhere(t *testing.T, text string, n int) string {
	r := record(t, &recordv1.Run{Environment: text, Labels: map[string]string{"k": text}, Touching: []string{text}}, passed, failed)
	r.Page = page
	r.Groups = nil
	r.Manifests[0].Team = text
	r.Manifests[0].Contact = text
	r.SinceLastPass = func(uint32) (int64, []string, error) { return 5, []string{text, text, text, text}, nil }
	gate := &apiv1.CheckGateResponse{Tested: &apiv1.Tested{Component: text, Version: text}, Touched: &apiv1.Touched{Remarks: []string{text}}}
	for range n {
		f := &apiv1.Failure{Status: failed, Step: text, Message: text, Place: text, Scenario: text, Service: text, Operation: text}
		r.Groups = append(r.Groups, &apiv1.ErrorGroup{Count: 4, Teams: strings.Split(strings.Repeat(text+"\x01", min(n, 10)), "\x01")[:min(n, 10)], Failures: []*apiv1.Failure{f, f, f, f}})
		r.Run.LeftOut = append(r.Run.LeftOut, text)
		r.Run.Omitted = append(r.Run.Omitted, &recordv1.Omitted{Team: text, Source: text})
		gate.NotChecked = append(gate.NotChecked, &recordv1.NotChecked{Reason: text})
		gate.Entries = append(gate.Entries, &apiv1.GateEntry{State: "failed", Name: text, Place: text, Run: 7, Setup: text, Detail: text})
	}
	joined, err := report.Join(r.Run, []report.Part{{Project: text, Record: r}})
	require.NoError(t, err)
	joined.Run.Finished = r.Run.GetFinished()
	return written(t, "markdown", joined) + "\n" + report.GateMarkdown(gate, r.Run.GetLabels(), "https://stepmesh.example")
}

func rendered(t *testing.T, markdown string) string {
	var out bytes.Buffer
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Convert([]byte(markdown), &out))
	return out.String()
}

var codeElement = regexp.MustCompile(`<code>[^<]*</code>`)

// GitHub and GitLab look for mentions, issue numbers and emoji in all text that is not code.
func TestUsersTextStaysTextInASummary(t *testing.T) {
	outsideCode := func(page string) string { return codeElement.ReplaceAllString(page, "CODE") }
	plain := outsideCode(rendered(t, everywhere(t, "plain", 1)))
	for text, shown := range map[string]string{
		"@ada @shop/finance #12 GH-3 !4 ~bug :tada: 1cc79680": "", "https://a.example www.b.example ada@c.example": "",
		"<img src=x> <!-- </code> &amp; <https://d.example>": "", "a | b \\| c": "", "**b** _i_ ~~s~~ $x$ [^1] - [ ] x": "",
		"[l](https://e.example) ![i](x) ](https://f.example)": "", "`": "", "a ` b `` c ``` @ada": "", "``@ada`": "", `end\`: "", " edges ": "", "/close": "",
		strings.Repeat("`", 100) + " @ada": "",
		"a\n\n# b\r\n> c\rd\n::error::e":   `a\n\n# b\n> c\x0dd\n::error::e`,
		"a\u202eb\u2028c\x00d\xff":         `a\u202eb\u2028c\x00d` + "\uFFFD",
	} {
		if shown == "" {
			shown = text
		}
		got := rendered(t, everywhere(t, text, 1))
		assert.Equal(t, plain, outsideCode(got), text)
		assert.Contains(t, html.UnescapeString(got), "Step: <code>"+shown+"</code>")
	}
}

func TestOnlyAPageOfTheWebBecomesALink(t *testing.T) {
	r := record(t, &recordv1.Run{}, passed, passed)
	for address, want := range map[string]string{
		"https://ada:secret@stepmesh.example/a (b)/runs/7": `<a href="https://stepmesh.example/a%20%28b%29/runs/7">Stepmesh run 7</a>: passed`,
		"javascript:alert(1)":                              "✅ Stepmesh run 7: passed",
	} {
		r.Page = address
		assert.Contains(t, rendered(t, written(t, "markdown", r)), want)
	}
}

func TestASummaryFitsIntoAComment(t *testing.T) {
	for _, text := range []string{"short", strings.Repeat("é\x02", 5000)} {
		run, gate, found := strings.Cut(everywhere(t, text, 30), "### ❌ Stepmesh: the gate")
		require.True(t, found)
		assert.Less(t, len(run), 61_000)
		assert.Less(t, len(gate), 61_000)
		assert.Contains(t, gate, fmt.Sprintf("- and %d more\n", 20))
		assert.Equal(t, text != "short", strings.Contains(run, "The rest is left out"))
	}
}
