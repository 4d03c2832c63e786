package gherkin

import (
	"strings"

	cucumber "github.com/cucumber/gherkin/go/v42"
)

// builder hands Cucumber's builder each doc string in one piece. Given line by line, it takes quadratic time.
type builder struct {
	cucumber.AstBuilder
	inDocString bool
	lines       []string
}

func (b *builder) Build(token *cucumber.Token) (bool, error) {
	switch {
	case token.Type == cucumber.TokenTypeOther && b.inDocString:
		b.lines = append(b.lines, token.Text)
		return true, nil
	case token.Type == cucumber.TokenTypeDocStringSeparator:
		if b.inDocString {
			if ok, err := b.AstBuilder.Build(&cucumber.Token{Type: cucumber.TokenTypeOther, Text: strings.Join(b.lines, "\n")}); err != nil {
				return ok, err
			}
		}
		b.inDocString = !b.inDocString
		b.lines = nil
	}
	return b.AstBuilder.Build(token)
}
