// Package fresh makes the values of ${new.…} and ${date.…}, which are the same for the coordinator and for a team. It does no I/O.
package fresh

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
)

var (
	newPath  = regexp.MustCompile(`^(word|number|uuid)(?:\..+)?$`)
	datePath = regexp.MustCompile(`^today([+-]\d{1,5})?$`)

	errNewPath  = errors.New("there is no such value; write ${new.word}, ${new.number} or ${new.uuid}, or add a suffix as in ${new.word.second}")
	errDatePath = errors.New("there is no such date; write ${date.today}, or add days as in ${date.today+30} and ${date.today-1}")
)

// leastNumber gives a number 15 digits: enough not to repeat, and few enough to be exact in JSON and JavaScript.
const leastNumber = 100_000_000_000_000

// Check returns an error if the source is new or date, and has no such value.
func Check(source, path string) error {
	switch {
	case source == "new" && !newPath.MatchString(path):
		return errNewPath
	case source == "date" && !datePath.MatchString(path):
		return errDatePath
	}
	return nil
}

// New must give the same value in every release, because an attempt may wait across an upgrade.
func New(seed []byte, path string) (string, error) {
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

// Date counts days on the calendar, so a change of the clocks plays no part.
func Date(today, path string) (string, error) {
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
