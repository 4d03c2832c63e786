package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// bindAtBank binds a text that has its language's code in front.
func bindAtBank(t *testing.T, written string) *recordv1.Step {
	t.Helper()
	c := catalogtest.New(catalogtest.Manifest("bank",
		"{} is paid", ".*it snows$", "{word} pays {}", "{string} is noted", "by end-of-day {} is booked", "{int} working days later {} is booked",
		"{} is due in {int} working days", "tomorrow {} is booked", "^(.*?)(?: by end-of-day)? is sent$",
	)).WithClock(wait.Clock{Calendar: &recordv1.Calendar{Moments: map[string]*recordv1.ClockTime{"end-of-day": {}, "close": {}}}})
	code, text, _ := strings.Cut(written, " ")
	step := &recordv1.Step{Text: text, Language: code}
	require.NoError(t, plan.New(c).Bind(step), written)
	return step
}

func TestALeadingParameterTakesNoWordsOfTheCalendar(t *testing.T) {
	for hint, all := range map[string][]string{
		`start the step with "at end-of-day"`: {
			"en by end-of-day Noor is paid", "en before the End of the Day, Noor is paid", "en by end-of-dya Noor is paid", "en Noor at end-of-day is paid",
			"en [bank] by end-of-day Noor is paid", "en after 1 day by end-of-day Noor is paid", "en by end-of-day it snows", "nl voor end-of-day Noor is paid",
			"en tomorrow at end-of-day Noor is paid", "en by\u00A0end-of-day\u00A0Noor is paid",
		},
		`"after 2 working days"`: {
			"en after the next working day Noor is paid", "en in 2 working days Noor is paid", "en 2 working days later Noor is paid",
			"en on the next business day Noor is paid", "en a working day later Noor is paid", "en the working day after, Noor is paid",
			"en in 2 buisness days Noor is paid", "en after 2 WD Noor is paid", "en in ${param.n} working days Noor is paid",
			"en at end-of-day on the next working day Noor is paid", "en over 2 werkdagen Noor is paid",
			"nl op de volgende werkdag Noor is paid", "de 2 Werktage später Noor is paid", "fr le jour ouvré suivant Noor is paid",
			"es el siguiente día hábil Noor is paid", "it tra 2 giorni lavorativi Noor is paid", "pt no próximo dia útil Noor is paid",
		},
		"its name in the calendar": {"en by EOD Noor is paid", "en at start of business Noor is paid", "en after the cut-off Noor is paid"},
		"takes no day": {
			"en at end-of-day tomorrow Noor is paid", "en at end-of-day on Friday Noor is paid", "en at end-of-day the next day Noor is paid",
			"en at end-of-day in 2 days Noor is paid", "en at end-of-day 2 days later Noor is paid", "en at 18:00 tomorrow Noor is paid",
			"en tomorrow at 18:00 Noor is paid", "nl om end-of-day morgen Noor is paid", "de um end-of-day am Montag Noor is paid",
		},
	} {
		for _, written := range all {
			step := bindAtBank(t, written)
			assert.Empty(t, step.GetBindings(), written)
			assert.Contains(t, strings.Join(step.GetAdvice().GetHints(), " "), hint, written)
		}
	}
}

func TestAWordThatLooksLikeAMomentIsOne(t *testing.T) {
	for _, word := range []string{"Start-of-day", "Start-Of-Day", "START_OF_DAY", "Night-batch", "EOD", "cob", "batch-2"} {
		step := bindAtBank(t, "en at "+word+" Noor is paid")
		assert.Equal(t, strings.ToLower(word), step.GetWait().GetAtMoment())
	}
}

func TestWordsOfTheCalendarThatAreNoWait(t *testing.T) {
	for _, text := range []string{
		"by end-of-day Noor is booked", "2 working days later Noor is booked", "Noor is due in 2 working days", "Noor by end-of-day is sent",
		"Noor pays the end-of-day fee", `"by end-of-day" is noted`, `'in 2 working days' is noted`, `the fee "by end-of-day" is paid`,
		"end-of-day is paid", "2 working days is paid", "the end-of-day bonus is paid", "a clone is paid", "an EOD bonus is paid",
		"at ING Noor is paid", "at Aix-en-Provence Noor is paid", "at Gate-7 Noor is paid", "Friday is paid",
	} {
		step := bindAtBank(t, "en "+text)
		assert.Len(t, step.GetBindings(), 1, text)
		assert.Nil(t, step.GetWait(), text)
	}
	for _, text := range []string{"at end-of-day tomorrow Noor is booked", "at end-of-day today's fee is paid", "at 18:00 Friday is paid"} {
		step := bindAtBank(t, "en "+text)
		assert.Len(t, step.GetBindings(), 1, text)
		assert.NotNil(t, step.GetWait(), text)
	}
}
