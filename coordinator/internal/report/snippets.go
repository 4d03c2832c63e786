package report

import (
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/snippet"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Snippets returns code for a step of a run, if it has ended as undefined.
func Snippets(step *recordv1.StepRecord) []*catalogv1.Snippet {
	if step.GetStatus() != recordv1.Status_STATUS_UNDEFINED {
		return nil
	}
	return snippet.Likeliest(step.GetStep(), step.GetStep().GetAdvice().GetDebt())
}

// SnippetTitle says who can take what with a snippet.
func SnippetTitle(s *catalogv1.Snippet, what string) string {
	who := "A team"
	if s.GetTeam() != "" {
		who = "Team " + s.GetTeam()
	}
	return fmt.Sprintf("%s can take %s with this %s code", who, what, s.GetRunner())
}

// snippets has a block for each team and runner. The code has no margin, so that Python can be pasted.
func (s Style) snippets(all []*catalogv1.Snippet) string {
	var out strings.Builder
	for _, merged := range snippet.Merge(all) {
		fmt.Fprintf(&out, "%s\n\n%s\n\n", s.Bold(Line(SnippetTitle(merged, "the undefined steps"))+":"), Plain(merged.GetCode()))
	}
	return out.String()
}
