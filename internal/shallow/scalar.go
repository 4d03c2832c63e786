package shallow

import "github.com/goccy/go-yaml/ast"

// Scalar returns a single value as it was typed, so that 007 and 1.10 stay what they are.
func Scalar(node ast.Node) (text string, ok bool) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return n.Value.Value, true
	case *ast.TagNode:
		return Scalar(n.Value)
	case *ast.AnchorNode:
		return Scalar(n.Value)
	case ast.ScalarNode:
		return n.GetToken().Value, true
	}
	return "", false
}
