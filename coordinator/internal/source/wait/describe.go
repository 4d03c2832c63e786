package wait

import (
	"fmt"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/internal/duration"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// Describe says in English how a wait was read.
func Describe(w *recordv1.Wait) string {
	switch kind := w.GetKind().(type) {
	case *recordv1.Wait_Within:
		return "tries for up to " + exactly(kind.Within.AsDuration())
	case *recordv1.Wait_WithinWorkingDays:
		return "tries for up to " + InWorkingDays(kind.WithinWorkingDays)
	case *recordv1.Wait_AfterWorkingDays:
		return "waits " + InWorkingDays(kind.AfterWorkingDays)
	case *recordv1.Wait_AtMoment:
		return "waits for " + kind.AtMoment
	}
	at := w.GetAt()
	if at == nil {
		return "waits " + exactly(w.GetAfter().AsDuration())
	}
	clock := fmt.Sprintf("%02d:%02d", at.GetHour(), at.GetMinute())
	if at.GetSecond() > 0 {
		clock += fmt.Sprintf(":%02d", at.GetSecond())
	}
	return strings.TrimSpace("waits until " + clock + " " + at.GetZone())
}

// InWorkingDays writes a number of working days.
func InWorkingDays(n uint32) string {
	if n == 1 {
		return "1 working day"
	}
	return fmt.Sprintf("%d working days", n)
}

// exactly does not round, as [duration.Format] does.
func exactly(d time.Duration) string {
	text := ""
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{duration.Day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d >= unit.size {
			text += fmt.Sprintf("%d%s", d/unit.size, unit.name)
			d %= unit.size
		}
	}
	if d > 0 || text == "" {
		text += d.String()
	}
	return text
}
