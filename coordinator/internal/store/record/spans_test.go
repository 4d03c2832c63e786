package record

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/mask"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

func setUpPrintsLastForTheRun(r rig) {
	sub := submission(1, "", "", "")
	sub.Plans[0].Stage = recordv1.Stage_STAGE_SET_UP
	run := r.submit(sub)
	for ordinal, prints := range []mask.Prints{mask.Prints("of set-up"), mask.Prints("of a scenario")} {
		ended := &recordv1.Scenario{Status: recordv1.Status_STATUS_PASSED}
		require.NoError(r, r.Commit(r.claim(run, uint32(ordinal))[0], Change{Phase: done, Ended: ended, Prints: prints}))
	}
	require.NoError(r, r.commits.exec(`UPDATE prints SET taken = 1`))
	require.NoError(r, r.ErasePrints())
	assert.EqualValues(r, 1, r.count(`prints`))
	kept, err := r.SetUpPrints(r.Context(), run)
	require.NoError(r, err)
	assert.Equal(r, mask.Prints("of set-up"), kept)

	r.end(r.claim(run, 2)...)
	r.claim(run)
	require.NoError(r, r.ErasePrints())
	assert.Zero(r, r.count(`prints`))
}
