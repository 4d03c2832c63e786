// Package gherkin reads feature files with Cucumber's parser, and catches the
// slips that the parser would let pass. It does no I/O.
package gherkin

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"

	cucumber "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

// Document is a feature file that has been read.
type Document struct {
	URI  string
	Text string
	AST  *messages.GherkinDocument
	// Scenarios has one entry for each pickle, in Cucumber's order.
	Scenarios []*Scenario
	// Suspects are description lines that are mistyped steps if a pattern matches them.
	Suspects []Suspect
	// Size is about the bytes that its scenarios take.
	Size int

	newID  func() string
	doubts map[int]*Error
}

// Parse reads a feature file. The same input always gives the same ids. An error
// joins one [*Error] for each fault.
func Parse(uri, source string) (*Document, error) {
	d, err := Measure(uri, source)
	if err != nil {
		return nil, err
	}
	d.Expand()
	return d, nil
}

// Measure is the first half of [Parse]. The document has its size, and no scenarios yet.
func Measure(uri, source string) (*Document, error) {
	m := newMatcher(uri, cucumber.DialectsBuiltin())
	return measureWith(source, m, &scanner{lines: text.Lines(source)}, m)
}

// Reread reads the feature of a stored run. It looks for no slips, since an earlier release may have let one pass.
func Reread(uri, source string) (*Document, error) {
	m := newMatcher(uri, cucumber.DialectsBuiltin())
	d, err := read(source, m, &scanner{lines: text.Lines(source)}, m)
	if err != nil {
		return nil, err
	}
	d.Expand()
	return d, nil
}

func measureWith(source string, m *matcher, from lineScanner, through cucumber.Matcher) (*Document, error) {
	d, err := read(source, m, from, through)
	if m.losses != nil {
		// The parser would at most name what follows from them, such as rows that differ in length.
		err = Join(m.losses)
	}
	if err == nil && d.AST.Feature != nil {
		err = errors.Join(d.checkDescriptions(m), d.checkRegion(m.locale), d.checkColumns(from.all()))
	}
	if err != nil {
		NameInvisible(Errors(err), from.all())
		return nil, err
	}
	for _, suspect := range d.Suspects {
		NameInvisible([]*Error{suspect.Error}, from.all())
	}
	return d, nil
}

// read gives the parser the lines of a scanner, through a matcher that ends in m.
func read(source string, m *matcher, from lineScanner, through cucumber.Matcher) (*Document, error) {
	uri := m.uri
	newID := ids(uri)
	lines := from.all()
	if err := checkPieces(uri, lines); err != nil {
		return nil, err
	}
	tree := &builder{AstBuilder: cucumber.NewAstBuilder(newID)}
	if err := cucumber.NewParser(tree).Parse(from, through); err != nil {
		return nil, m.explain(lines, err)
	}
	d := &Document{URI: uri, Text: source, AST: tree.GetGherkinDocument(), newID: newID, doubts: m.doubts}
	d.AST.Uri = uri
	if d.AST.Feature == nil {
		return d, nil
	}
	if err := d.checkSize(); err != nil {
		return nil, err
	}
	return d, nil
}

// Expand is the second half of [Parse].
func (d *Document) Expand() {
	if d.AST.Feature != nil {
		d.Scenarios = d.scenarios(cucumber.Pickles(*d.AST, d.URI, d.newID))
	}
}

// Language returns Gherkin's code for the document's language, or "" for English.
func (d *Document) Language() string {
	if d.AST.Feature == nil || d.AST.Feature.Language == cucumber.DefaultDialect {
		return ""
	}
	return d.AST.Feature.Language
}

func ids(uri string) func() string {
	sum := sha256.Sum256([]byte(uri))
	prefix := hex.EncodeToString(sum[:6]) + "-"
	n := 0
	return func() string {
		n++
		return prefix + strconv.Itoa(n)
	}
}

type lineScanner interface {
	cucumber.Scanner
	all() []string
}

// scanner stands in for Cucumber's, which cannot read a line of more than 64 KiB.
type scanner struct {
	lines []string
	read  int
}

func (s *scanner) all() []string { return s.lines }

func (s *scanner) Scan() (*cucumber.Line, bool, error) {
	s.read++
	if s.read > len(s.lines) {
		return &cucumber.Line{LineNumber: s.read, AtEof: true}, true, nil
	}
	return newLine(s.lines[s.read-1], s.read), false, nil
}

func newLine(line string, number int) *cucumber.Line {
	return &cucumber.Line{LineText: line, LineNumber: number, TrimmedLineText: strings.TrimLeft(line, " \t")}
}
