package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/builtin"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
)

func list(items ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(items), func(item string) bool { return item == "" }), ", ")
}

// labelled returns "" for no items.
func labelled(label string, items ...string) string {
	if text := list(items...); text != "" {
		return label + " " + text
	}
	return ""
}

// Health says in a few words whether a team can take steps.
func Health(t *catalogv1.Team) string {
	healthy := int(t.GetHealthyInstances())
	all := int(t.GetInstances())
	switch {
	case t.GetName() == catalog.Project:
		return ""
	case t.GetName() == builtin.Team:
		return "built in"
	case healthy == 0:
		return "offline"
	case healthy < all:
		return fmt.Sprintf("%d of %s healthy", healthy, Count(all, "instance"))
	default:
		return Count(healthy, "instance")
	}
}

func (s Style) teamHeading(t *catalogv1.Team, more ...string) string {
	about := append([]string{labelled("contact", t.GetContact()), labelled("version", t.GetVersions()...), Health(t)}, more...)
	return strings.TrimSpace(s.Bold(t.GetName())+"  "+Line(list(about...))) + "\n"
}

// Listing lists steps under their teams. Those that several teams have from a library come last, once.
func (s Style) Listing(listing *catalogv1.Listing) string {
	holders := map[string][]string{}
	for _, team := range listing.GetTeams() {
		for _, step := range team.GetSteps() {
			if step.GetShared() {
				holders[twinKey(step)] = append(holders[twinKey(step)], team.GetName())
			}
		}
	}
	var out strings.Builder
	libraries := map[string][]*catalogv1.Step{}
	for _, team := range listing.GetTeams() {
		out.WriteString(s.teamHeading(team))
		for _, step := range team.GetSteps() {
			teams := holders[twinKey(step)]
			if !step.GetShared() || len(teams) == 1 {
				out.WriteString(s.listedStep(step))
			} else if teams[0] == team.GetName() {
				libraries[list(teams...)] = append(libraries[list(teams...)], step)
			}
		}
		out.WriteByte('\n')
	}
	for _, teams := range slices.Sorted(maps.Keys(libraries)) {
		out.WriteString(s.Bold("shared by "+teams) + "  choose with [TEAM] or @prefer:TEAM\n")
		for _, step := range libraries[teams] {
			out.WriteString(s.listedStep(step))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// twinKey is the same for the steps that are listed alike, but for their places.
func twinKey(step *catalogv1.Step) string { return step.GetPattern() + "\x00" + traits(step) }

func (s Style) listedStep(step *catalogv1.Step) string {
	var out strings.Builder
	out.WriteString("  " + Line(step.GetPattern()) + "  " + s.Faint(Line(step.GetPlace())) + "\n")
	lines := []string{step.GetDescription()}
	for _, example := range step.GetExamples() {
		lines = append(lines, "e.g. "+example)
	}
	for _, line := range append(lines, traits(step)) {
		if line != "" {
			out.WriteString(s.Faint(indent(Plain(line), "      ")))
		}
	}
	return out.String()
}

func traits(step *catalogv1.Step) string {
	var all []string
	note := func(holds bool, trait string) {
		if holds && trait != "" {
			all = append(all, trait)
		}
	}
	note(true, labelled("matches nothing:", step.GetFault()))
	note(step.GetComposite(), "composite")
	note(step.GetShared(), "shared")
	note(step.GetDeprecated(), list("deprecated", labelled("write instead:", step.GetReplacement())))
	note(true, labelled("moving to team", step.GetYieldsTo()))
	note(true, labelled("only after", step.GetKeyword()))
	note(step.GetTable(), "takes a table")
	note(step.GetDocString(), "takes a doc string")
	note(step.GetRepeatable(), "repeatable")
	note(true, labelled("needs", step.GetNeeds()...))
	note(true, labelled("provides", step.GetProvides()...))
	return strings.Join(all, "; ")
}

// JSON writes a message as indented JSON, with every field and the same bytes each time.
func JSON(w io.Writer, message proto.Message) error {
	encoded, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(message)
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, encoded, "", "  "); err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, indented.String())
	return err
}
