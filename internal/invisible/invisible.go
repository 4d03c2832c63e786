// Package invisible names, in errors, the characters that an editor does not show. It does no I/O.
package invisible

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/runenames"
)

// Is says whether a character looks like nothing, or like a plain space though it is none.
func Is(r rune) bool {
	return !strings.ContainsRune(" \t\r\n", r) && unicode.In(r, unicode.Z, unicode.Cc, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point)
}

// Find describes the first such character of a line, as in "an invisible character at column 3: U+00A0, no-break space". It is empty if there is none.
func Find(line string) string {
	letters := []rune(line)
	i := slices.IndexFunc(letters, Is)
	if i < 0 {
		return ""
	}
	name := strings.ToLower(runenames.Name(letters[i]))
	if name == "" || unicode.IsControl(letters[i]) {
		name = "a control character"
	}
	return fmt.Sprintf("an invisible character at column %d: %U, %s", i+1, letters[i], name)
}

// Explain adds to a message about a line the first such character of that line, unless the message has it.
func Explain(message, line string) string {
	found := Find(line)
	if found == "" || strings.Contains(message, "an invisible character") {
		return message
	}
	return fmt.Sprintf("%s (the line has %s)", message, found)
}

// ExplainYAML explains each line of an error that starts with PATH:LINE or PATH: [LINE. YAML's
// parser often stumbles a line away from the cause, so the lines beside that one count too.
func ExplainYAML(err error, path string, lines []string) error {
	if err == nil {
		return nil
	}
	placed := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(path) + `:(?: \[)?(\d+).*`)
	explained := placed.ReplaceAllStringFunc(err.Error(), func(message string) string {
		at, _ := strconv.Atoi(placed.FindStringSubmatch(message)[1])
		for _, n := range []int{at, at - 1, at + 1} {
			if n < 1 || n > len(lines) {
				continue
			}
			if found := Find(lines[n-1]); found != "" {
				return fmt.Sprintf("%s (line %d has %s)", message, n, found)
			}
		}
		return message
	})
	if explained == err.Error() {
		return err
	}
	return errors.New(explained)
}
