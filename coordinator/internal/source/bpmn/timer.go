package bpmn

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/duration"
	"github.com/stepmesh/stepmesh/internal/invisible"
)

var (
	isoDuration = regexp.MustCompile(`(?i)^\+?P(?:0+(?:[.,]0+)?Y)?(?:0+(?:[.,]0+)?M)?(?:([\d.,]+)W)?(?:([\d.,]+)D)?(?:T(?:([\d.,]+)H)?(?:([\d.,]+)M)?(?:([\d.,]+)S)?)?$`)
	// An expression that is only a literal, as in ="PT1H" or =duration("PT1H").
	literal     = regexp.MustCompile(`^=\s*(?:duration\(|@)?"([^"]*)"\)?$`)
	waitingWord = regexp.MustCompile(`(?i)^(?:wait(?: for)?|after)\s+|\s+later$`)
)

// timer returns how long an element waits. A timer with no value may have its time as its name.
func timer(n *node) (length time.Duration, isTimer bool, err error) {
	definition := n.first("timerEventDefinition")
	if definition == nil {
		return 0, false, nil
	}
	value := func(kind string) string {
		if child := definition.first(kind); child != nil {
			return literal.ReplaceAllString(strings.TrimSpace(child.text.String()), "$1")
		}
		return ""
	}
	if value("timeDate")+value("timeCycle") != "" {
		return 0, true, refusal(n, "has a date or a cycle; give it a duration, such as PT1H or P2D")
	}
	written := cmp.Or(value("timeDuration"), waitingWord.ReplaceAllString(n.label(), ""))
	if found := isoDuration.FindStringSubmatch(written); found != nil {
		written = ""
		if strings.Contains(found[0], "0") {
			// Zero years or months may be all that it has.
			written = "0 seconds "
		}
		for i, unit := range []string{"weeks", "days", "hours", "minutes", "seconds"} {
			if found[i+1] != "" {
				written += strings.ReplaceAll(found[i+1], ",", ".") + " " + unit + " "
			}
		}
	}
	length, err = duration.Parse(strings.TrimSpace(written))
	if err == nil && length <= wait.Max {
		return length, true, nil
	}
	if value("timeDuration") == "" {
		return 0, true, refusal(n, "has no duration; give it one, such as PT1H or P2D")
	}
	message := fmt.Sprintf("has the duration %.40q; write up to 52 weeks as weeks, days, hours, minutes or seconds, such as PT1H or P2D", value("timeDuration"))
	return 0, true, refusal(n, invisible.Explain(message, value("timeDuration")))
}

// inWords writes a time exactly, in the largest unit that fits.
func inWords(d time.Duration) string {
	names := []string{"day", "hour", "minute", "second", "millisecond"}
	units := []time.Duration{duration.Day, time.Hour, time.Minute, time.Second, time.Millisecond}
	d = (d + time.Millisecond - 1).Truncate(time.Millisecond)
	i := slices.IndexFunc(units, func(unit time.Duration) bool { return d%unit == 0 })
	if d == units[i] {
		return "1 " + names[i]
	}
	return fmt.Sprintf("%d %ss", int64(d/units[i]), names[i])
}
