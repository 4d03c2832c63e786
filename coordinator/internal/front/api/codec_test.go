package api

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func TestARequestOfTooManyPartsIsRefusedUnread(t *testing.T) {
	emptyFile := []byte{0x0a, 0}
	selection := &apiv1.Selection{}
	assert.NoError(t, protobufCodec.Unmarshal(bytes.Repeat(emptyFile, 3), selection))
	assert.Len(t, selection.GetFiles(), 3)
	assert.ErrorIs(t, protobufCodec.Unmarshal(bytes.Repeat(emptyFile, maxParts+1), selection), errCrowded)
	assert.ErrorIs(t, jsonCodec.Unmarshal([]byte(`{"files": [`+strings.Repeat("{},", maxParts)+`{}]}`), selection), errCrowded)
}
