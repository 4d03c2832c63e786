package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/verdict"
)

// Tested makes a gate go by the results against one version of a component.
type Tested struct {
	Component, Version string
	// EvidenceOf says what a result was against.
	EvidenceOf func(verdict.Result) (Evidence, error)
}

// Evidence is what the record knows of a component in one result. A list has each version once, and "" for one that is not stated.
type Evidence struct {
	// Spans holds the versions in the component's spans, in the scenario's last attempt.
	Spans []string
	// Manifests holds those of the instances of its team that took a step of that attempt.
	Manifests []string
	// Way is how the run was to start it, if that was not in the usual way.
	Way string
	// SpansLost says that the component has sent spans to the run, and that some of the scenario's may be lost.
	SpansLost bool
	// Likely says that the run as a whole may have met the version.
	Likely bool
}

// standIn finds the name of a way that does not start the component itself.
var standIn = regexp.MustCompile(`(?i)mock|stub|fake|dummy`)

// bearing is what a result means for a version.
type bearing struct {
	// counts says that the gate goes by the result.
	counts bool
	// state, unless it is empty, says why the result is no pass against the version.
	state, detail string
}

func (t *Tested) bearingOf(r verdict.Result) (bearing, error) {
	e, err := t.EvidenceOf(r)
	if err != nil {
		return bearing{}, err
	}
	if standIn.MatchString(e.Way) {
		return bearing{state: "mock", detail: "it met a stand-in for " + t.Component}, nil
	}
	if r.Proven() {
		return t.ofPass(e), nil
	}
	// A scenario may fail before it reaches the component, and because of it.
	met := stated(slices.Concat(e.Spans, e.Manifests))
	if slices.Contains(met, t.Version) || len(met) == 0 && e.Likely {
		return bearing{counts: true}, nil
	}
	return t.other(met), nil
}

func (t *Tested) ofPass(e Evidence) bearing {
	spans := stated(e.Spans)
	manifests := stated(e.Manifests)
	unconfirmed := slices.ContainsFunc(manifests, func(version string) bool { return !slices.Contains(spans, version) })
	if len(spans) > 0 && unconfirmed && slices.Contains(slices.Concat(spans, manifests), t.Version) {
		detail := fmt.Sprintf("the spans of %s say %s, and its team's manifest says %s", t.Component, words(spans), words(manifests))
		return bearing{counts: true, state: "versions disagree", detail: detail}
	}
	if e.SpansLost && slices.Contains(slices.Concat(spans, manifests), t.Version) {
		return bearing{state: "spans lost", detail: "spans of it may be lost, which could show another version"}
	}
	if len(spans) > 0 {
		return t.ofVersions(e.Spans)
	}
	if e.Way != "" {
		// A mock may have any name, and its team's real steps.
		lack := "none has a service.version"
		if len(e.Spans) == 0 {
			lack = "it sent none for this scenario"
		}
		return bearing{state: "no version", detail: "with --use, only the spans of " + t.Component + " can show its version, and " + lack}
	}
	return t.ofVersions(e.Manifests)
}

func (t *Tested) ofVersions(met []string) bearing {
	switch {
	case !slices.Contains(met, t.Version):
		return t.other(stated(met))
	case len(met) > 1:
		return bearing{state: "mixed versions", detail: "it met " + t.Component + " " + words(met)}
	}
	return bearing{counts: true}
}

func (t *Tested) other(met []string) bearing {
	if len(met) == 0 {
		return bearing{state: "no version", detail: "neither a span of " + t.Component + " nor a step of its team shows a version"}
	}
	return bearing{state: "other version", detail: "it met " + t.Component + " " + words(met)}
}

func stated(versions []string) []string {
	versions = slices.Compact(slices.Sorted(slices.Values(versions)))
	return slices.DeleteFunc(versions, func(version string) bool { return version == "" })
}

func words(versions []string) string {
	text := strings.Join(stated(versions), " and ")
	if slices.Contains(versions, "") {
		text += ", and one with no version"
	}
	return text
}
