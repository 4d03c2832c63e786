// Package fresh makes the values of ${new.…} and ${date.…}, which are the same for the coordinator and for a team. It does no I/O.
package fresh

import (
	"cmp"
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

	"github.com/stepmesh/stepmesh/internal/workday"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

var (
	newPath     = regexp.MustCompile(`^(word|number|uuid)(?:\..+)?$`)
	datePath    = regexp.MustCompile(`^today([+-]\d{1,5})?$`)
	workingPath = regexp.MustCompile(`^working([+-]\d{1,4})?$`)

	errNewPath  = errors.New("there is no such value; write ${new.word}, ${new.number} or ${new.uuid}, or add a suffix as in ${new.word.second}")
	errNoDate   = errors.New("the attempt has no date, because the run's time zone was not known when it began")
	errDatePath = errors.New("there is no such date; write ${date.today}, add days as in ${date.today+30} and ${date.today-1}, or working days as in ${date.working+2}")
)

// leastNumber gives a number 15 digits: enough not to repeat, and few enough to be exact in JSON and JavaScript.
const leastNumber = 100_000_000_000_000

// Check returns an error if the source is new or date, and has no such value.
func Check(source, path string) error {
	switch {
	case source == "new" && !newPath.MatchString(path):
		return errNewPath
	case source == "date" && !datePath.MatchString(path) && !workingPath.MatchString(path):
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

// Dates is what an attempt's dates are counted from. A day is empty if its zone is not known.
type Dates struct {
	// Today is the day on which the attempt began in the run's zone, and CalendarToday in the calendar's.
	Today, CalendarToday string
	// WorkingDays is nil if there is no calendar.
	WorkingDays *stepv1.WorkingDays
}

// IsWorkingDate says whether a reference needs a calendar.
func IsWorkingDate(source, path string) bool {
	return source == "date" && workingPath.MatchString(path)
}

// Date counts whole days, so a change of the clocks plays no part.
func (d Dates) Date(path string) (string, error) {
	if found := workingPath.FindStringSubmatch(path); found != nil {
		return d.working(cmp.Or(found[1], "0"))
	}
	found := datePath.FindStringSubmatch(path)
	if found == nil {
		return "", errDatePath
	}
	day, err := time.Parse(time.DateOnly, d.Today)
	if err != nil {
		return "", errNoDate
	}
	if found[1] == "" {
		return d.Today, nil
	}
	days, err := strconv.Atoi(found[1])
	if err != nil {
		return "", err
	}
	return day.AddDate(0, 0, days).Format(time.DateOnly), nil
}

func (d Dates) working(offset string) (string, error) {
	if d.WorkingDays == nil {
		return "", workday.ErrNoCalendar
	}
	today, err := time.Parse(time.DateOnly, d.CalendarToday)
	if err != nil {
		return "", errNoDate
	}
	n, err := strconv.Atoi(offset)
	if err != nil {
		return "", err
	}
	day, err := workday.Add(d.WorkingDays, today, n)
	if err != nil {
		return "", err
	}
	return day.Format(time.DateOnly), nil
}
