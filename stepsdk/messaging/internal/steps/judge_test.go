package steps

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/match"
)

func TestADatabasesErrorStandsAlone(t *testing.T) {
	expect, err := match.Compile(match.Object{{Key: "rows", Value: []any{}}}, "rows")
	require.NoError(t, err)
	reply := &action.Reply{Document: match.Reply{}, Failure: errors.New("no such table")}
	require.EqualError(t, filled{expect: expect}.judge(reply), "no such table")
}
