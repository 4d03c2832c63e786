package runner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/internal/mask"
)

func TestAStepGetsOnlyTheLinesThatCannotHoldAnothersSecret(t *testing.T) {
	read := func(time.Time) []services.Line { return []services.Line{{Text: "a1b2 own"}, {Text: "late beryl-5150"}} }
	var other mask.Masker
	other.Add("beryl-5150")
	own := []services.Line{{Text: "a1b2 own"}}
	all := []services.Line{{Text: "a1b2 own"}, {Text: "late [hidden]"}}
	for name, c := range map[string]struct {
		fresh bool
		play  func(*Logs) *loggedCall
		want  []services.Line
	}{
		"another has ended": {true, func(l *Logs) *loggedCall {
			l.begin().end(other.Prints)
			return l.begin()
		}, all},
		"another is running, or was lost": {true, func(l *Logs) *loggedCall {
			l.begin()
			return l.begin()
		}, own},
		"another ran meanwhile": {true, func(l *Logs) *loggedCall {
			v := l.begin()
			l.begin().end(other.Prints)
			return v
		}, own},
		"another process has used the services": {false, (*Logs).begin, own},
	} {
		lines, withheld := c.play(NewLogs(read, c.fresh)).lines("a1b2")
		assert.Equal(t, c.want, lines, name)
		assert.Equal(t, 2-len(c.want), withheld, name)
	}
}
