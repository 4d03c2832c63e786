package call

import (
	"errors"
	"net/http"
	"slices"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/template"
)

// checkPlaces refuses what looks like a check that has slipped out of expect, as it would be sent and never compared.
func (c *call) checkPlaces(spec action.Spec) error {
	expectAt := slices.Index(spec.Keys, "expect")
	var errs []error
	for _, key := range c.Fields() {
		if expectAt >= 0 && slices.Index(spec.Keys, key) > expectAt {
			errs = append(errs, spec.Options.Get(key).Errorf("%s stands after expect, and not under it. To check the reply, move it under expect; to send it, move it before expect", key))
		}
	}
	if errs != nil {
		return errors.Join(errs...)
	}
	return checkBodyFits(c.target, c.body)
}

func checkBodyFits(to *target, b *body) error {
	if b == nil || to.method != http.MethodGet && to.method != http.MethodHead {
		return nil
	}
	return b.node.Errorf("a %s has no body. To check the reply, move %s under expect; to send values, use params or another method", to.method, b.key)
}

// checkProof refuses a change that any page would pass for, such as the sign-in page that a redirect leads to.
func (c *call) checkProof(spec action.Spec) error {
	if !c.follows || !c.changes() || spec.Expect != nil && len(spec.Expect.Without("status").Keys) > 0 {
		return nil
	}
	return spec.Options.Get("redirects").Errorf("this call changes something, and a redirect may lead to any page with a good status, such as one to sign in. " +
		"Expect some of that page's content too, or leave out redirects and expect the redirect's status and Location")
}

// compileStatus returns what is expected of the status alone, or nil. Whoever compiles the whole of expect reports its faults and its uses.
func compileStatus(spec action.Spec) *action.Matcher[*match.Expectation] {
	if spec.Expect.Get("status") == nil {
		return nil
	}
	written := &template.Node{Kind: template.Mapping, Keys: []string{"status"}, Items: []*template.Node{spec.Expect.Get("status")}}
	status, err := action.CompileExpectation(&template.Compiler{Arguments: spec.Compiler.Arguments}, written, "status")
	if err != nil {
		return nil
	}
	return status
}
