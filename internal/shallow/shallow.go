// Package shallow parses YAML that is not nested deeply. The parser's memory grows with the square of the depth.
package shallow

import (
	"fmt"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const maxDepth = 100

// Parse refuses too many open brackets, or dashes in a row. Nesting by indentation is bounded by the size of the text.
func Parse(source string) (*ast.File, error) {
	tokens := lexer.Tokenize(source)
	brackets := 0
	dashes := 0
	line := 0
	for _, t := range tokens {
		if t.Position.Line != line {
			dashes = 0
			line = t.Position.Line
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(0, brackets-1)
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		default:
		}
		if brackets+dashes > maxDepth {
			return nil, &yaml.SyntaxError{Message: fmt.Sprintf("this is nested more than %d deep", maxDepth), Token: t}
		}
	}
	return parser.Parse(tokens, 0)
}
