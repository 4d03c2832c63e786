//go:build unix

package acceptance

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARunHasItsSchedulesZoneUnlessItsSettingsNameOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("time-zone: America/Lima\n", "alpha")
	w.writeScenario("alpha books one")
	w.mustRun(0, "stepmesh push")
	tokyo, err := time.LoadLocation("Asia/Tokyo")
	require.NoError(t, err)
	daily := object{"times": []string{time.Now().Add(12 * time.Hour).In(tokyo).Format("15:04")}, "timeZone": "Asia/Tokyo"}
	for i, c := range []struct {
		schedule, settings object
		want               string
	}{
		{daily, object{}, "Asia/Tokyo"},
		{daily, object{"timeZone": "Europe/Oslo"}, "Europe/Oslo"},
		{object{"everyMinutes": 600, "paused": true}, object{}, "America/Lima"},
	} {
		name := fmt.Sprint("definition-", i)
		w.must("ada", "DefinitionService/SaveDefinition", object{"project": "shop", "definition": object{"name": name, "schedule": c.schedule, "settings": c.settings}})
		w.must("ada", "RunService/SubmitRun", object{"project": "shop", "definition": name})
		assert.Equal(t, c.want, w.awaitRun(i+1).text("summary.run.timeZone"))
	}
}
