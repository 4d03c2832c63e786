package gherkin

import (
	"fmt"
	"strings"

	messages "github.com/cucumber/messages/go/v34"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
)

// hasDecimalPoint says whether a language with a region, such as es-MX, writes 12.50.
func hasDecimalPoint(written string) bool {
	tag, err := language.Parse(written)
	return err == nil && message.NewPrinter(tag).Sprint(1.5) == "1.5"
}

// checkRegion refuses a number such as 1,250 where the language has a decimal comma, and its region groups thousands with one.
func (d *Document) checkRegion(written string) error {
	if written == d.Language() || !number.HasDecimalComma(d.Language()) || !hasDecimalPoint(written) {
		return nil
	}
	var faults []*Error
	check := func(text string, at *messages.Location) {
		for _, n := range number.Find(text) {
			if whole, rest, _ := strings.Cut(n.Written, ","); len(rest) == 3 {
				reason := fmt.Sprintf("%s can be read in two ways, as %s has a decimal comma and %s a decimal point. Write %s, or %s with a 0 after it",
					n.Written, d.Language(), written, whole+rest, n.Written)
				faults = append(faults, &Error{URI: d.URI, Line: int(at.Line), Column: int(at.Column), Message: reason})
			}
		}
	}
	for p := range parts(d.AST.Feature) {
		for _, step := range p.steps() {
			check(step.Text, step.Location)
		}
		for _, cell := range p.exampleCells() {
			check(cell.Value, cell.Location)
		}
	}
	return Join(faults)
}
