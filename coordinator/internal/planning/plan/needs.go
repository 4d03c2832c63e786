package plan

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// BuiltIn is the team whose steps do things to services. Each has a service's name as its argument.
const BuiltIn = "stepmesh"

// Needs is what must be running for some scenarios.
type Needs struct {
	// Teams holds the owners of their steps, and the rivals for one.
	Teams map[string]bool
	// Named holds the services that a tag or a built-in step names, each with one place that does.
	Named map[string]string
	// Undefined says that a step has no owner.
	Undefined bool
}

// Needs leaves the scenarios as they are.
func (p *Planner) Needs(scenarios []*recordv1.Plan) Needs {
	needs := Needs{Teams: map[string]bool{}, Named: map[string]string{}}
	p.readAhead(scenarios)
	for _, s := range scenarios {
		for _, tag := range s.GetTags() {
			if names, found := strings.CutPrefix(strings.ToLower(tag), "@needs:"); found {
				for name := range strings.SplitSeq(names, ",") {
					needs.Named[name] = Place(s)
				}
			}
		}
		for _, written := range s.GetSteps() {
			step := &recordv1.Step{Text: written.GetText(), KeywordType: written.GetKeywordType(), Delegate: written.GetDelegate(), Language: written.GetLanguage()}
			if err := p.Bind(step); err == nil && step.GetBindings() == nil {
				needs.Undefined = true
			}
			for _, b := range step.GetBindings() {
				needs.Teams[b.GetTeam()] = true
				if b.GetTeam() == BuiltIn && b.GetArgumentRegexes() == nil {
					needs.Named[firstArgument(b)] = fmt.Sprintf("%s:%d", s.GetUri(), written.GetLine())
				}
			}
		}
	}
	return needs
}

func firstArgument(b *recordv1.Binding) string {
	if len(b.GetArguments()) == 0 {
		return ""
	}
	return b.GetArguments()[0].GetGroup().GetValue()
}

// ForCopies gives each of n copies of an environment its own run-level hooks, and numbers the plans again.
func ForCopies(plans []*recordv1.Plan, n uint32) (all []*recordv1.Plan) {
	if n < 2 {
		return plans
	}
	for _, p := range plans {
		if p.GetStage() == recordv1.Stage_STAGE_SCENARIOS {
			all = append(all, p)
			continue
		}
		for i := range n {
			own := proto.CloneOf(p)
			own.Copy = i + 1
			all = append(all, own)
		}
	}
	for i, p := range all {
		p.Ordinal = uint32(i)
	}
	return all
}
