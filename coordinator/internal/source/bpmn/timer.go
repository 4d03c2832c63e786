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
	momentWord  = regexp.MustCompile(`(?i)^(?:until|at) `)
	waitingWord = regexp.MustCompile(`(?i)^(?:wait(?: for)?|after)\s+|\s+later$`)
)

func timerValue(n *node, kind string) string {
	if child := n.first("timerEventDefinition").first(kind); child != nil {
		return literal.ReplaceAllString(strings.TrimSpace(child.text.String()), "$1")
	}
	return ""
}

// writtenTime takes the name of a timer that has no value.
func writtenTime(n *node) string {
	return cmp.Or(timerValue(n, "timeDuration"), waitingWord.ReplaceAllString(n.label(), ""))
}

// calendarWait returns the wait of a timer that counts working days or names a moment, and otherwise "".
func calendarWait(n *node) string {
	written := strings.Join(strings.Fields(writtenTime(n)), " ")
	if w, rest, _ := wait.Split("after "+written+", step", ""); wait.OnCalendar(w) && rest == "step" {
		return "after " + written
	}
	moment := momentWord.ReplaceAllString(written, "at ")
	w, rest := wait.SplitMoment(moment, "")
	if _, err := wait.MomentName(w.GetAtMoment()); err == nil && rest == "" {
		return moment
	}
	return ""
}

// timer returns how long an element waits. That is 0 for one that has a [calendarWait].
func timer(n *node) (length time.Duration, isTimer bool, err error) {
	definition := n.first("timerEventDefinition")
	if definition == nil {
		return 0, false, nil
	}
	value := func(kind string) string { return timerValue(n, kind) }
	if value("timeDate")+value("timeCycle") != "" {
		return 0, true, refusal(n, "has a date or a cycle; give it a duration, such as PT1H or P2D")
	}
	if calendarWait(n) != "" {
		return 0, true, nil
	}
	written := writtenTime(n)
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
