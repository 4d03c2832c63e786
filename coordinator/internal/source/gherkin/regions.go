package gherkin

import (
	"fmt"
	"regexp"

	messages "github.com/cucumber/messages/go/v34"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/number"
)

var oneGroup = regexp.MustCompile(`^([-+]?\d+)[.,](\d{3})$`)

// hasDecimalPoint says whether a language with a region, such as es-MX, writes 12.50.
func hasDecimalPoint(written string) bool {
	tag, err := language.Parse(written)
	return err == nil && message.NewPrinter(tag).Sprint(1.5) == "1.5"
}

// checkRegion refuses a number such as 1,250 or 1.250 where the language has a decimal comma, and its region a decimal point.
func (d *Document) checkRegion(written string) error {
	if written == d.Language() || !number.HasDecimalComma(d.Language()) || !hasDecimalPoint(written) {
		return nil
	}
	var faults []*Error
	check := func(text string, at *messages.Location) {
		for _, n := range number.Find(text) {
			if found := oneGroup.FindStringSubmatch(n.Written); found != nil {
				reason := fmt.Sprintf("%s can be read in two ways, as %s has a decimal comma and %s a decimal point. Write %[4]s%[5]s or %[4]s.%[5]s0",
					n.Written, d.Language(), written, found[1], found[2])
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
