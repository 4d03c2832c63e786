package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/internal/spelling"
)

// Doubt says how sure it is that a tag which locks nothing was meant to.
type Doubt int

// Possibly is for a tag that may well be an ordinary one, such as @lock-screen.
const (
	NoDoubt Doubt = iota
	Possibly
	Probably
	Certainly
)

var (
	// tagShape parts a tag into its first word, the sign after that, and the rest.
	tagShape = regexp.MustCompile(`^@([\pL\pN]*)([^\pL\pN]?)(.*)$`)
	// likeLock holds the words that are one slip from "lock", and that people mean as they are.
	likeLock = []string{"block", "clock", "flock", "dock", "mock", "rock", "sock", "look", "lack", "luck", "loc"}
)

// wrapping is what people put around the name of a lock, and between two names.
const wrapping = `:：=;()[]{}"'“”`

// MisspeltLock says whether a tag looks like a lock and does not take the one that it names, and how to write it.
func MisspeltLock(tag string) (doubt Doubt, message string) {
	parts := tagShape.FindStringSubmatch(strings.ToLower(tag))
	if parts == nil {
		return NoDoubt, ""
	}
	word := parts[1]
	sign := parts[2]
	rest := parts[3]
	if doubt := doubtOfExclusive(word, sign); doubt != NoDoubt {
		return doubt, fmt.Sprintf("the tag %s locks nothing. To have the environment to itself, a scenario needs %s", tag, Exclusive)
	}
	names := strings.FieldsFunc(rest, func(r rune) bool { return r == ',' || strings.ContainsRune(wrapping, r) })
	right := lockTag + cmp.Or(strings.Join(names, ","), "NAME")
	if word == "lock" && sign == ":" && len(names) > 0 {
		if strings.HasPrefix(rest, ":") || strings.ContainsAny(strings.ReplaceAll(rest, ":", ""), wrapping) {
			return Probably, fmt.Sprintf("the signs in the tag %s are part of its lock's name, so it is not the same lock as %s", tag, right)
		}
		return NoDoubt, ""
	}
	return doubtOfLock(word, sign), fmt.Sprintf("the tag %s locks nothing. A lock is written as %s", tag, right)
}

func joinsWords(sign string) bool { return sign == "-" || sign == "_" || sign == "." }

func doubtOfExclusive(word, sign string) Doubt {
	switch {
	case joinsWords(sign), word == "exclusive" && sign == "":
		return NoDoubt
	case word == "exclusive":
		return Certainly
	case spelling.Slip(word, "exclusive"), word == "exclusively":
		return Probably
	}
	return NoDoubt
}

func doubtOfLock(word, sign string) Doubt {
	named := word == "lock" || word == "locks"
	switch {
	case named && joinsWords(sign):
		return Possibly
	case named && sign == "":
		return Probably
	case named:
		return Certainly
	case sign == "" || joinsWords(sign) || slices.Contains(likeLock, word):
		return NoDoubt
	case spelling.Slip(word, "lock"), word == "locking":
		return Probably
	}
	return NoDoubt
}
