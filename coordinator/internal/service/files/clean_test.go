package files

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func TestOnlyPathsThatAPullCanWriteAreStored(t *testing.T) {
	for path, want := range map[string]string{"a/b.feature": "a/b.feature", "a/": "a/", "cafe\u0301.feature": "caf\u00e9.feature", "console.feature": "console.feature"} {
		cleaned, err := cleanPath(path)
		require.NoError(t, err, path)
		assert.Equal(t, want, cleaned)
	}
	for want, paths := range map[string][]string{
		"cannot be a path": {
			"", "/a.feature", "../a.feature", "a//b.feature", ".git/a.feature", "a /b.feature", `a\b.feature`, "c:a.feature",
			"a\n.feature", "NUL.feature", "com1/a.feature", strings.Repeat("a", maxPath) + ".feature",
		},
		"would be taken for a file": {"a.feature/", "a.feature/b.feature"},
		"not a file of scenarios":   {"stepmesh.yaml"},
	} {
		for _, path := range paths {
			_, err := cleanPath(path)
			assert.ErrorContains(t, err, want, path)
		}
	}
}

func TestOnlyAChangeThatSaysSoDeletes(t *testing.T) {
	emptied, err := cleanChange(&apiv1.FileChange{Path: "a.feature", Change: &apiv1.FileChange_Text{}})
	require.NoError(t, err)
	assert.Equal(t, new(""), emptied.Text)
	uploaded, err := cleanChange(&apiv1.FileChange{Path: "a.feature", Change: &apiv1.FileChange_Data{Data: []byte("a\r\nb")}})
	require.NoError(t, err)
	assert.Equal(t, new("a\nb"), uploaded.Text)
	for _, sent := range []*apiv1.FileChange{
		{Path: "a.feature"},
		{Path: "a.feature", Change: &apiv1.FileChange_Delete{}},
		{Path: "a.feature", Change: &apiv1.FileChange_MoveTo{}},
		{Path: "a.feature", Change: &apiv1.FileChange_MoveTo{MoveTo: "a/"}},
		{Path: "a/", Change: &apiv1.FileChange_Text{Text: "a"}},
	} {
		_, err := cleanChange(sent)
		assert.Error(t, err, "%v", sent)
	}
}

func TestThePathsOfADefinitionFollowWhatIsMoved(t *testing.T) {
	changes := []projects.FileChange{{Path: "pay/a.feature", MoveTo: "money/a.feature"}, {Path: "shop/b.feature", MoveTo: "money/b.feature"}}
	present := []*apiv1.Revision{{Path: "money/a.feature"}, {Path: "money/b.feature"}, {Path: "shop/c.feature"}}
	assert.Equal(t, []string{"money", "money/a.feature:3", "shop", "pa"}, movedPaths([]string{"pay", "pay/a.feature:3", "shop", "pa"}, present, changes))
}
