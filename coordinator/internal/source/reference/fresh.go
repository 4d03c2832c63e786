package reference

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

var (
	freshSyntax = regexp.MustCompile(`\$\{(new|date|session@\d+)\.[^{}\n]+\}|\$\{(` + allSources + `)\.[^{}\n]*\$\{`)
	newPath     = regexp.MustCompile(`^(word|number|uuid)(?:\..+)?$`)
	datePath    = regexp.MustCompile(`^today([+-]\d{1,5})?$`)

	errNewPath  = errors.New("there is no such value; write ${new.word}, ${new.number} or ${new.uuid}, or add a suffix as in ${new.word.second}")
	errDatePath = errors.New("there is no such date; write ${date.today}, or add days as in ${date.today+30} and ${date.today-1}")
)

// leastNumber gives a number 15 digits: enough not to repeat, and few enough to be exact in JSON and JavaScript.
const leastNumber = 100_000_000_000_000

// MentionsFresh says whether a step has ${new.…}, ${date.…}, a pinned reference or one inside another, even behind a backslash.
func MentionsFresh(step *recordv1.Step) bool {
	return slices.ContainsFunc(texts(step), func(text string) bool { return strings.Contains(text, "${") && freshSyntax.MatchString(text) })
}

// IsFresh says whether the value comes from the attempt itself.
func (r Reference) IsFresh() bool { return r.Source == "new" || r.Source == "date" }

// Check returns an error for a fresh value that does not exist.
func (r Reference) Check() error {
	switch {
	case r.Nested():
		return nil
	case r.Source == "new" && !newPath.MatchString(r.Path):
		return errNewPath
	case r.Source == "date" && !datePath.MatchString(r.Path):
		return errDatePath
	}
	return nil
}

// newValue must give the same value in every release, because an attempt may wait across an upgrade.
func newValue(seed []byte, path string) (string, error) {
	found := newPath.FindStringSubmatch(path)
	if found == nil {
		return "", errNewPath
	}
	if len(seed) == 0 {
		return "", errors.New("the attempt has no fresh values")
	}
	sum := sha256.Sum256(slices.Concat(seed, []byte(path)))
	switch found[1] {
	case "word":
		// A letter comes first, so that the word is a valid name and never reads as a number.
		first := string(rune('a' + sum[31]%26))
		return first + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:11]), nil
	case "number":
		return strconv.FormatUint(leastNumber+binary.BigEndian.Uint64(sum[:])%(9*leastNumber), 10), nil
	}
	// These bits make it a valid UUID of version 4.
	sum[6] = sum[6]&0x0f | 0x40
	sum[8] = sum[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]), nil
}

// date counts days on the calendar, so a change of the clocks plays no part.
func date(today, path string) (string, error) {
	found := datePath.FindStringSubmatch(path)
	if found == nil {
		return "", errDatePath
	}
	day, err := time.Parse(time.DateOnly, today)
	if err != nil {
		return "", errors.New("the attempt has no date, because the run's time zone was not known when it began")
	}
	if found[1] == "" {
		return today, nil
	}
	days, err := strconv.Atoi(found[1])
	if err != nil {
		return "", err
	}
	return day.AddDate(0, 0, days).Format(time.DateOnly), nil
}
