package extract

import (
	"cmp"
	"slices"
	"strings"

	cucumber "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// bullet is the keyword that has no type.
const bullet = "* "

var dialectKeys = map[stepv1.KeywordType]string{
	stepv1.KeywordType_KEYWORD_TYPE_GIVEN: "given", stepv1.KeywordType_KEYWORD_TYPE_WHEN: "when", stepv1.KeywordType_KEYWORD_TYPE_THEN: "then",
}

func dialectOf(language string) *cucumber.Dialect {
	return cucumber.DialectsBuiltin().GetDialect(cmp.Or(language, cucumber.DefaultDialect))
}

func withoutKeyword(sentence, language string) string {
	rest := sentence
	for _, keyword := range dialectOf(language).StepKeywords() {
		if cut, found := strings.CutPrefix(sentence, keyword); found && len(cut) < len(rest) {
			rest = cut
		}
	}
	return rest
}

// ownKeyword returns a keyword that gives a step its type, whatever stands before it. It prefers one that the file has.
func (p *passage) ownKeyword(step *messages.Step, kind stepv1.KeywordType) string {
	if step.KeywordType != messages.StepKeywordType_CONJUNCTION {
		return step.Keyword
	}
	keywords := slices.DeleteFunc(slices.Clone(dialectOf(p.document.Language()).Keywords[dialectKeys[kind]]), func(k string) bool { return k == bullet })
	if len(keywords) == 0 {
		return bullet
	}
	for _, other := range slices.Concat(blocks(p.document.AST.Feature)...) {
		if slices.Contains(keywords, other.Keyword) {
			return other.Keyword
		}
	}
	return keywords[0]
}

// keepTypeAfter rewrites an "And" that follows the passage, if it would get another type from the sentence than from the last step.
func (p *passage) keepTypeAfter(lines []string) {
	last := p.bound[len(p.bound)-1].GetKeywordType()
	if p.next == nil || last == p.bound[0].GetKeywordType() {
		return
	}
	at := lineOf(p.next) - 1
	lines[at] = strings.Replace(lines[at], p.next.Keyword, p.ownKeyword(p.next, last), 1)
}
