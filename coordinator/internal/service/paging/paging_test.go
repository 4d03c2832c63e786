package paging

import (
	"context"
	"encoding/base64"
	"slices"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func TestAllPagesComeAsOne(t *testing.T) {
	var files []*apiv1.Revision
	for i := range 2*MaxSize + 1 {
		files = append(files, &apiv1.Revision{Number: uint32(i)})
	}
	all, err := All(t.Context(), func(_ context.Context, r *apiv1.ListFilesRequest) (*apiv1.ListFilesResponse, error) {
		some, next, err := ByPosition(r, files)
		return &apiv1.ListFilesResponse{Files: append([]*apiv1.Revision{}, some...), NextPageToken: next}, err
	}, &apiv1.ListFilesRequest{})
	require.NoError(t, err)
	require.Len(t, all.GetFiles(), len(files))
	assert.EqualValues(t, 2*MaxSize, all.GetFiles()[2*MaxSize].GetNumber())
	assert.Empty(t, all.GetNextPageToken())
}

func TestAListThatChangesBetweenPagesRepeatsNothing(t *testing.T) {
	names := []string{"b", "c", "d"}
	list := func(after string, n int) ([]string, error) {
		rest := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name <= after })
		return rest[:min(n, len(rest))], nil
	}
	itself := func(name string) string { return name }
	first, token, err := ByKey(&apiv1.ListFilesRequest{PageSize: 2}, list, itself)
	require.NoError(t, err)
	names = []string{"a", "b", "c", "d"}
	second, token, err := ByKey(&apiv1.ListFilesRequest{PageSize: 2, PageToken: token}, list, itself)
	require.NoError(t, err)
	assert.Equal(t, []string{"b", "c", "d"}, slices.Concat(first, second))
	assert.Empty(t, token)
}

func TestAForeignTokenIsRefused(t *testing.T) {
	for _, token := range []string{"!", base64.RawURLEncoding.EncodeToString([]byte(`"a name"`))} {
		_, _, err := ByPosition(&apiv1.ListFilesRequest{PageToken: token}, []int{1})
		assert.Equal(t, connect.CodeInvalidArgument, refusal.Code(err), token)
	}
}
