// Package snippet writes the code that would give an undefined step an owner, for the runner of the team that owes it. It does no I/O.
package snippet

import (
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

type runner struct {
	// language is for programs, and title for people.
	language, title string
	write           func(draft) string
}

// runners lacks the team with no code.
var runners = map[string]runner{
	"go":                     {"go", "Go", forSDK},
	"godog":                  {"go", "godog", forGodog},
	"behave":                 {"python", "behave", forBehave},
	"cucumber-jvm":           {"java", "Cucumber-JVM", forJVM},
	"cucumber-js":            {"javascript", "cucumber-js", forJavaScript},
	"cucumber-js/typescript": {"typescript", "cucumber-js", forTypeScript},
}

// Likeliest returns one snippet for each runner of a debt. There is none if new code is not what the step needs.
func Likeliest(step *recordv1.Step, debt *recordv1.Debt) []*catalogv1.Snippet {
	return write(step, debt, 1)
}

// All also returns those that take a whole number as a fraction.
func All(step *recordv1.Step, debt *recordv1.Debt) []*catalogv1.Snippet {
	return write(step, debt, maxDrafts)
}

func write(step *recordv1.Step, debt *recordv1.Debt, most int) []*catalogv1.Snippet {
	if step.GetAdvice() == nil || step.GetAdvice().GetMisworded() || plan.IsHook(step) || plan.Unfilled(step) {
		return nil
	}
	names := debt.GetRunners()
	if len(names) == 0 {
		names = []string{"go"}
	}
	drafts := draftsOf(step)
	var snippets []*catalogv1.Snippet
	for _, name := range names {
		r, known := runners[name]
		if !known {
			continue
		}
		for _, d := range drafts[:min(len(drafts), most)] {
			snippets = append(snippets, &catalogv1.Snippet{Team: debt.GetTeam(), Runner: r.title, Language: r.language, Code: r.write(d)})
		}
	}
	return snippets
}

// Merge makes one snippet of all that are for one team and runner. It has each step and each import once.
func Merge(snippets []*catalogv1.Snippet) []*catalogv1.Snippet {
	type key struct{ team, runner, language string }
	var keys []key
	imports := map[key][]string{}
	definitions := map[key][]string{}
	for _, s := range snippets {
		k := key{s.GetTeam(), s.GetRunner(), s.GetLanguage()}
		if definitions[k] == nil {
			keys = append(keys, k)
		}
		// Only an import is followed by an empty line.
		paragraphs := strings.Split(s.GetCode(), "\n\n")
		imports[k] = appendNew(imports[k], paragraphs[:len(paragraphs)-1]...)
		definitions[k] = appendNew(definitions[k], paragraphs[len(paragraphs)-1])
	}
	var merged []*catalogv1.Snippet
	for _, k := range keys {
		code := strings.Join(slices.Concat(imports[k], definitions[k]), "\n\n")
		merged = append(merged, &catalogv1.Snippet{Team: k.team, Runner: k.runner, Language: k.language, Code: code})
	}
	return merged
}

func appendNew(all []string, more ...string) []string {
	for _, text := range more {
		if !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}
