// Package extract turns some steps of a file into a composite step, and proves with the planner
// that every scenario of the project still does the same. It does no I/O.
package extract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

// Limits on a request.
const (
	maxSentence = 500
	maxLines    = 1000
)

// Request says which lines become which composite step.
type Request struct {
	// Files holds all of the project's, and Mappings those that its diagrams are read under.
	Files    []selection.File
	Mappings []string
	// From is the feature file or .steps file that has the lines, which are counted from 1.
	From        string
	First, Last int
	// Sentence takes the place of the lines, so it has values and no parameters.
	Sentence string
	// Names holds, by value, the names that the author has chosen for parameters.
	Names map[string]string
	// Into is the .steps file that gets the definition at its end. It need not exist, and may be From.
	Into string
}

// Result is the change. If From and Into are one file, its two texts are the same.
type Result struct {
	From, Into string
	// Line is where the sentence stands in From.
	Line int
	// Definition is the text that Into has gained.
	Definition string
	Parameters []*Parameter
}

// Steps returns the change, or an error that tells an author why there is none. The texts that it returns have plain line ends.
func Steps(teams *catalog.Catalog, r Request) (*Result, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	before, err := read(teams, r.Files, r)
	if err != nil {
		return nil, err
	}
	p, err := findPassage(r.From, r.textOf(r.From), r.First, r.Last)
	if err != nil {
		return nil, err
	}
	if err := p.bind(before); err != nil {
		return nil, err
	}
	result, err := r.rewrite(p)
	if err != nil {
		return nil, err
	}
	files := withFile(r.Files, r.From, result.From)
	after, err := read(teams, withFile(files, r.Into, result.Into), r)
	if err != nil {
		return nil, fmt.Errorf("the composite step cannot be written so: %w", err)
	}
	if err := prove(before, after, r.Into); err != nil {
		return nil, err
	}
	return result, nil
}

func (r Request) check() error {
	switch {
	case !composite.IsFile(r.From) && !selection.IsFeature(r.From):
		return errors.New("only lines of a feature file or a .steps file can become a composite step")
	case !composite.IsFile(r.Into):
		return fmt.Errorf("the name of the file for a composite step must end in %s", composite.Extension)
	case len(r.Sentence) > maxSentence:
		return fmt.Errorf("the sentence may have %d bytes", maxSentence)
	case r.Last-r.First >= maxLines:
		return fmt.Errorf("select up to %d lines", maxLines)
	}
	return nil
}

func (r Request) textOf(uri string) string {
	for _, file := range r.Files {
		if file.URI == uri {
			return text.PlainLineEnds(file.Text)
		}
	}
	return ""
}

// withFile keeps the order of the files, and so that of their scenarios.
func withFile(files []selection.File, uri, content string) []selection.File {
	files = slices.Clone(files)
	i := slices.IndexFunc(files, func(f selection.File) bool { return f.URI == uri })
	if i < 0 {
		return append(files, selection.File{URI: uri, Text: content})
	}
	files[i].Text = content
	return files
}

func (r Request) rewrite(p *passage) (*Result, error) {
	sentence, err := p.cleanSentence(r.Sentence)
	if err != nil {
		return nil, err
	}
	parameters, err := p.parameters(sentence, r.Names)
	if err != nil {
		return nil, err
	}
	result := &Result{From: p.replacedBy(sentence), Line: p.first, Definition: p.definition(sentence, parameters), Parameters: parameters}
	into := r.textOf(r.Into)
	if r.Into == r.From {
		into = result.From
	}
	into, err = inLanguage(r.Into, into, p.document.Language())
	if err != nil {
		return nil, err
	}
	into = strings.TrimRight(into, " \t\n")
	if into != "" {
		into += "\n\n"
	}
	result.Into = into + result.Definition
	if r.Into == r.From {
		result.From = result.Into
	}
	return result, nil
}

// inLanguage gives a language to a .steps file that has none and no steps yet. It refuses a file of another language.
func inLanguage(uri, source, language string) (string, error) {
	// A file with no heading tells no language.
	d, err := gherkin.ParseSteps(uri, source+"\n"+gherkin.StepKeyword+":\n")
	switch {
	case err != nil:
		return "", err
	case d.Language() == language:
		return source, nil
	case d.Language() == "" && len(d.AST.Feature.Children) == 1:
		return "# language: " + language + "\n" + source, nil
	}
	return "", fmt.Errorf("%s is in %s, and these lines are in %s. Choose another file, or a new one", uri, dialectOf(d.Language()).Name, dialectOf(language).Name)
}
