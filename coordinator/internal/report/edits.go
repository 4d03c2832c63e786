package report

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const editedWords = "with edited text"

// wasEdited says that an attempt went on from a hold with other text than its file had when the run began.
func wasEdited(attempt *recordv1.Attempt) bool {
	return slices.ContainsFunc(attempt.GetHolds(), (*recordv1.Hold).GetEdited)
}

// Edits has a line for each step that was changed, added or dropped during a hold.
func Edits(h *recordv1.Hold) []string { return editLines(h, Line) }

// editLines passes each step's title through quote.
func editLines(h *recordv1.Hold, quote func(string) string) []string {
	var lines []string
	for _, e := range h.GetEdits() {
		lines = append(lines, editLine(e, quote))
	}
	return lines
}

func editLine(e *recordv1.StepEdit, quote func(string) string) string {
	before := e.GetBefore()
	after := e.GetAfter()
	switch {
	case before == nil:
		return "Added: " + quote(view.FullTitle(after))
	case after == nil:
		return "Dropped: " + quote(view.FullTitle(before))
	}
	line := "Changed: " + quote(view.FullTitle(before))
	if before.GetText() != after.GetText() {
		line += " → " + quote(view.StepTitle(after))
	}
	if !proto.Equal(before.GetTable(), after.GetTable()) {
		line += ", with another table"
	}
	if !proto.Equal(before.GetDocString(), after.GetDocString()) {
		line += ", with another doc string"
	}
	return line
}

// editSummary counts what all the holds of an attempt did to its steps. It is empty if its text was not edited.
func editSummary(attempt *recordv1.Attempt) string {
	if !wasEdited(attempt) {
		return ""
	}
	counts := map[string]int{}
	for _, hold := range attempt.GetHolds() {
		for _, e := range hold.GetEdits() {
			counts[editKind(e)]++
		}
	}
	var parts []string
	for _, kind := range []string{"changed", "added", "dropped"} {
		if counts[kind] > 0 {
			parts = append(parts, Count(counts[kind], "step")+" "+kind)
		}
	}
	if parts == nil {
		return editedWords
	}
	return fmt.Sprintf("%s: %s", editedWords, list(parts...))
}

func editKind(e *recordv1.StepEdit) string {
	switch {
	case e.GetBefore() == nil:
		return "added"
	case e.GetAfter() == nil:
		return "dropped"
	}
	return "changed"
}
