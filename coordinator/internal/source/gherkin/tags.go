package gherkin

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	messages "github.com/cucumber/messages/go/v34"
)

func hasPlaceholder(tag string) bool { return strings.Contains(tag, "<") && strings.Contains(tag, ">") }

// tagValues returns what a row gives an outline's tags: each placeholder, followed by its value. Those after the columns are behave's.
func tagValues(outline *messages.Scenario, examples *messages.Examples, rowNumber int) []string {
	var values []string
	for i, column := range examples.TableHeader.Cells {
		values = append(values, "<"+column.Value+">", examples.TableBody[rowNumber-1].Cells[i].Value)
	}
	block := strconv.Itoa(slices.Index(outline.Examples, examples) + 1)
	row := strconv.Itoa(rowNumber)
	return append(values, "<examples.name>", examples.Name, "<examples.index>", block, "<row.index>", row, "<row.id>", block+"."+row)
}

var escapedBlanks = strings.NewReplacer(`\t`, " ", `\n`, " ")

// fillTag fills a tag in as behave does. One with an unknown placeholder stays as it is written.
func fillTag(written string, values []string) string {
	filled := strings.NewReplacer(values...).Replace(written)
	if hasPlaceholder(filled) {
		return written
	}
	return "@" + strings.Map(tagLetter, escapedBlanks.Replace(filled))
}

func tagLetter(r rune) rune {
	switch {
	case unicode.IsLetter(r) || unicode.IsNumber(r) || strings.ContainsRune("._-=:,;()", r):
		return r
	case unicode.IsSpace(r):
		return '_'
	}
	return -1
}

// templateTags returns the tags of an outline and of one of its examples blocks that have a placeholder.
func templateTags(outline *messages.Scenario, examples *messages.Examples) []*messages.Tag {
	return slices.DeleteFunc(slices.Concat(outline.Tags, examples.Tags), func(tag *messages.Tag) bool { return !hasPlaceholder(tag.Name) })
}

// fillTags fills in those of a row's pickle, and drops one of which nothing is left. A feature's and a rule's stay as they are.
func (s *Scenario) fillTags() {
	if s.Row == nil {
		return
	}
	inherited := len(s.Pickle.Tags) - len(s.Definition.Tags) - len(s.Examples.Tags)
	for _, tag := range s.Pickle.Tags[inherited:] {
		if hasPlaceholder(tag.Name) {
			tag.Name = fillTag(tag.Name, tagValues(s.Definition, s.Examples, s.RowNumber))
		}
	}
	s.Pickle.Tags = slices.DeleteFunc(s.Pickle.Tags, func(tag *messages.PickleTag) bool { return tag.Name == "@" })
}

// filledTags returns each form that an outline's rows give its tags, at the place of the tag.
func filledTags(outline *messages.Scenario) []*messages.Tag {
	var tags []*messages.Tag
	seen := map[messages.Tag]bool{}
	for _, examples := range outline.Examples {
		for _, written := range templateTags(outline, examples) {
			for i := range examples.TableBody {
				tag := *written
				tag.Name = fillTag(written.Name, tagValues(outline, examples, i+1))
				if !seen[tag] && tag.Name != written.Name {
					tags = append(tags, &tag)
				}
				seen[tag] = true
			}
		}
	}
	return tags
}

// UnfilledTags returns the tags of a row that have a placeholder for which it has no value.
func (s *Scenario) UnfilledTags() []*messages.Tag {
	if s.Row == nil {
		return nil
	}
	return slices.DeleteFunc(templateTags(s.Definition, s.Examples), func(tag *messages.Tag) bool { return !slices.Contains(s.Plan.GetTags(), tag.Name) })
}
