package app

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func TestAllPagesComeAsOne(t *testing.T) {
	var files []*apiv1.Revision
	for i := range 2*MaxPage + 1 {
		files = append(files, &apiv1.Revision{Number: uint32(i)})
	}
	all, err := All(t.Context(), func(_ context.Context, r *apiv1.ListFilesRequest) (*apiv1.ListFilesResponse, error) {
		some, next, err := pageOf(r, files)
		return &apiv1.ListFilesResponse{Files: append([]*apiv1.Revision{}, some...), NextPageToken: next}, err
	}, &apiv1.ListFilesRequest{})
	require.NoError(t, err)
	require.Len(t, all.GetFiles(), len(files))
	assert.EqualValues(t, 2*MaxPage, all.GetFiles()[2*MaxPage].GetNumber())
	assert.Empty(t, all.GetNextPageToken())
}
