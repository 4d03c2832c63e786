package choose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func TestPathsPickStoredFilesAsACommandLineWould(t *testing.T) {
	stored := []string{"empty/", "pay/a.feature", "pay/b.feature", "payouts/c.feature"}
	for arguments, want := range map[string]string{
		".":                                "pay/a.feature[] pay/b.feature[] payouts/c.feature[]",
		"pay":                              "pay/a.feature[] pay/b.feature[]",
		"./payouts/ pay/b.feature:3":       "payouts/c.feature[] pay/b.feature[3]",
		"pay/a.feature:3 pay/a.feature:9":  "pay/a.feature[3 9]",
		"pay/a.feature:3 ../pay/a.feature": "pay/a.feature[]",
		"empty":                            "",
	} {
		files, err := pick(stored, strings.Fields(arguments))
		require.NoError(t, err, arguments)
		picked := convert.Each(files, func(f selection.File) string { return fmt.Sprintf("%s%v", f.URI, f.Lines) })
		assert.Equal(t, want, strings.Join(picked, " "), arguments)
	}
}

func TestAPathThatNamesNothingIsLost(t *testing.T) {
	files := []*apiv1.Revision{{Path: "pay/a.feature"}}
	assert.Equal(t, []string{"pa", "pay:3", "b.feature"}, LostPaths(files, []string{"pay", "pa", "pay:3", "pay/a.feature:3", "b.feature"}))
}
