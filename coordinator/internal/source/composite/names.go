package composite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	"github.com/stepmesh/stepmesh/internal/named"
	"github.com/stepmesh/stepmesh/internal/spelling"
)

// placeholder finds a <name>, and the backslash in front of it. That makes plain text of one which is no parameter.
var placeholder = regexp.MustCompile(`(\\?)<(` + named.NamePattern + `)>`)

// Escape writes a text so that a composite step sends it as it is, if no parameter has the name of a <name> in it.
func Escape(text string) string { return placeholder.ReplaceAllString(text, `\$0`) }

// checkNames refuses a <name> that would be sent as it is written. In a table or a doc string,
// one that resembles no parameter may be markup, and is only a warning.
func (r *reader) checkNames(d *Definition) {
	used := map[string]bool{}
	for _, step := range d.Steps {
		reported := map[string]bool{}
		for i, text := range step.texts() {
			for _, found := range placeholder.FindAllStringSubmatch(text, -1) {
				name := found[2]
				used[name] = true
				if slices.Contains(d.Names, name) || found[1] != "" || reported[name] {
					continue
				}
				reported[name] = true
				r.checkUnknown(d, step, name, text, i == 0)
			}
		}
	}
	for _, name := range d.Names {
		r.checkLookalikes(d, name, used[name])
		if !used[name] {
			d.Warnings = append(d.Warnings, r.at(d.Line, "no step has <%s>, so its value changes nothing", name))
		}
	}
}

// checkLookalikes refuses a parameter that is written as in its heading or in another tool, and one in a tag, which is never filled in.
// A table or a doc string may be a template of its own, so there {name} counts only if no step has <name>.
func (r *reader) checkLookalikes(d *Definition, name string, used bool) {
	quoted := regexp.QuoteMeta(name)
	lookalike := regexp.MustCompile(`<\s+` + quoted + `\s*>|<` + quoted + `:\w+>|\$?\{\{?\s*` + quoted + `(?::\w+)?\s*\}\}?`)
	for _, step := range d.Steps {
		texts := step.texts()
		if used {
			texts = texts[:1]
		}
		if found := lookalike.FindString(strings.Join(texts, "\n")); found != "" {
			r.refuse(step.GetLine(), "%s would be sent as it is written. For the value, write <%s>. If it is plain text, give the parameter another name", found, name)
		}
	}
	for _, tag := range d.Tags {
		if strings.Contains(tag, "<"+name+">") {
			r.refuse(d.Line, "the tag %s has <%s>, and a tag gets no values. Put the tag on the scenario", tag, name)
		}
	}
}

func (r *reader) checkUnknown(d *Definition, step *Step, name, text string, inSentence bool) {
	if strings.Contains(text, "</"+name+">") {
		return
	}
	if mark := "<" + name + ">"; inSentence && (mark == gherkin.TableMark || mark == gherkin.DocStringMark) {
		r.refuse(step.GetLine(), "%s belongs on a line of its own, below the step", mark)
		return
	}
	nearest := spelling.Nearest(name, d.Names)
	message := fmt.Sprintf("<%s> is no parameter of the composite step", name)
	if nearest != "" {
		message += fmt.Sprintf("; the nearest is <%s>", nearest)
	}
	fault := r.at(step.GetLine(), "%s. If it is plain text, put a backslash in front of it", message)
	if inSentence || nearest != "" && spelling.Slip(name, nearest) {
		r.faults = append(r.faults, fault)
	} else {
		d.Warnings = append(d.Warnings, fault)
	}
}

// texts returns each part of a step that may hold a <name>. Its sentence comes first.
func (s *Step) texts() []string {
	all := []string{s.GetText(), s.GetDocString().GetContent(), s.GetDocString().GetMediaType()}
	for _, row := range s.GetTable().GetRows() {
		all = append(all, row.GetCells()...)
	}
	return all
}
