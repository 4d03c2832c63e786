package wait_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
)

func TestWaitsInOtherLanguages(t *testing.T) {
	for written, want := range map[string]string{
		"nl na 2 dagen": "waits 2d", "nl after 2 dagen": "waits 2d", "nl after 2 days": "waits 2d", "nl Na een uur en 5 minuten,": "waits 1h5m",
		"nl binnen 10 seconden": "tries for up to 10s", "nl om 18.30 uur": "waits until 18:30", "nl at 6:30 pm": "waits until 18:30",
		"nl after 1h30m": "waits 1h30m", "de um 18:00 Uhr": "waits until 18:00", "de um 18 Uhr Europe/Berlin": "waits until 18:00 Europe/Berlin",
		"de innerhalb von 2 Std.": "tries for up to 2h", "de nach einem Tag": "waits 1d", "de um Mitternacht": "waits until 00:00",
		"fr à 18h30": "waits until 18:30", "fr À 18 h 30": "waits until 18:30", "fr après 1,5 heure": "waits 1h30m", "fr après 1h30": "waits 1h30m",
		"fr au bout d’une heure": "waits 1h", "fr après 1 h 30 minutes": "waits 1h30m", "fr sous 5 s": "tries for up to 5s",
		"es después de 2 días": "waits 2d", "es a las 18:00": "waits until 18:00", "es dentro de 3 minutos": "tries for up to 3m",
		"it dopo un'ora": "waits 1h", "it alle ore 18": "waits until 18:00", "it entro 10 secondi": "tries for up to 10s",
		"pt após 2 semanas": "waits 14d", "pt às 18h": "waits until 18:00", "pt em até 0,5 segundo": "tries for up to 500ms",
		"sv after 2 days": "waits 2d",
	} {
		code, text, _ := strings.Cut(written, " ")
		w, rest, err := wait.Split(text+" Zoë en un dag", code)
		assert.NoError(t, err, written)
		assert.Equal(t, want, wait.Describe(w), written)
		assert.Equal(t, "Zoë en un dag", rest, written)
	}
}

func TestAWaitNeedsAUnitOrAClock(t *testing.T) {
	for _, written := range []string{
		"fr à 18 euros", "fr à 18.50 euros", "es a las 3 tiendas", "nl na 3 pogingen", "nl in 2 dagen", "fr dans 2 jours", "fr en 2 jours",
		"pt em 2 dias", "de um 5 Euro", "it alle 3 filiali", "en after a tag", "en a 2 hour delay", "nl na", "it all'",
	} {
		code, text, _ := strings.Cut(written, " ")
		w, _, err := wait.Split(text+" x", code)
		assert.NoError(t, err, written)
		assert.Nil(t, w, written)
	}
}

func TestWaitsThatAreRefusedInOtherLanguages(t *testing.T) {
	for written, want := range map[string]string{
		"nl na 2 maanden": `cannot wait "na 2 maanden"`, "nl na twee dagen": `cannot wait "na twee dagen"`, "fr après 3 heures ouvrées": "cannot wait",
		"fr après 1 an": "cannot wait", "fr après 1 heure et demie": "cannot wait", "fr après 1 heure 30": "cannot tell", "it dopo mezz'ora": "cannot wait",
		"de um 6 Uhr abends": "24-hour clock", "de um 25 Uhr": `"um 25 Uhr" is not a time of day`, "de nach 1.500 Sekunden": "two ways",
		"de nach 60 Wochen": `"60 Wochen" is longer`, "en after 2 dagen": "a wait in Dutch", "en na 2 dagen": "a wait in Dutch", "nl after 2 Tagen": "a wait in German",
	} {
		code, text, _ := strings.Cut(written, " ")
		_, _, err := wait.Split(text+" x", code)
		assert.ErrorContains(t, err, want, written)
	}
}
