package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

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
	return s.Bold(t.GetName()) + "  " + Line(list(about...)) + "\n"
}

// Listing lists steps under their teams.
func (s Style) Listing(listing *catalogv1.Listing) string {
	var out strings.Builder
	for _, team := range listing.GetTeams() {
		out.WriteString(s.teamHeading(team))
		for _, step := range team.GetSteps() {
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
		}
		out.WriteByte('\n')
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
