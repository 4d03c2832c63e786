package overlap

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

// exclusions returns the shapes of A and B for a regular expression ^(?!A|B)C, which matches nothing that either does.
// A host writes that for a runner in which the first definition wins.
func exclusions(regex string) []string {
	rest, guarded := strings.CutPrefix(regex, "^(?!")
	if !guarded || strings.Contains(rest, `\Q`) {
		return nil
	}
	excluded, rest := alternatives(rest)
	if after, _ := alternatives(rest); len(after) > 1 || strings.IndexAny(rest, "?*+{") == 0 {
		// The lookahead does not hold for the whole expression.
		return nil
	}
	var shapes []string
	for _, alternative := range excluded {
		tree, err := syntax.Parse("^"+alternative, syntax.Perl)
		if err != nil || setsFlags.MatchString(alternative) {
			// Flags would reach into the alternatives that follow.
			return shapes
		}
		shapes = append(shapes, shape(tree))
	}
	return shapes
}

// alternatives splits a regular expression at each |, up to the parenthesis that ends its group, and returns what follows that.
func alternatives(regex string) (parts []string, rest string) {
	depth := 0
	start := 0
	for _, at := range tokens.FindAllStringIndex(regex, -1) {
		token := regex[at[0]:at[1]]
		switch {
		case token == "(":
			depth++
		case token == ")" && depth == 0:
			return append(parts, regex[start:at[0]]), regex[at[1]:]
		case token == ")":
			depth--
		case token == "|" && depth == 0:
			parts = append(parts, regex[start:at[0]])
			start = at[1]
		}
	}
	return append(parts, regex[start:]), ""
}

var (
	// tokens finds the signs that group and divide, and the escapes and classes in which those mean nothing.
	tokens    = regexp.MustCompile(`(?s)\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]])*\]|[()|]`)
	setsFlags = regexp.MustCompile(`\(\?[-imsU]+\)`)
)

// shape is the same for two expressions that differ only in what they capture.
func shape(tree *syntax.Regexp) string {
	plain, err := syntax.Parse(withoutCaptures(tree).String(), syntax.Perl)
	if err != nil {
		return tree.String()
	}
	return plain.String()
}

func withoutCaptures(tree *syntax.Regexp) *syntax.Regexp {
	if tree.Op == syntax.OpCapture {
		return withoutCaptures(tree.Sub[0])
	}
	plain := *tree
	plain.Sub = nil
	for _, sub := range tree.Sub {
		plain.Sub = append(plain.Sub, withoutCaptures(sub))
	}
	return &plain
}
