package api

import (
	"errors"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/stepmesh/stepmesh/internal/wire"
)

// maxParts bounds the messages inside a request. An empty one takes two bytes there, and a hundred or more in memory.
const maxParts = 2_000_000

var (
	errCrowded    = errors.New("a request may have 2,000,000 parts")
	protobufCodec = wire.Protobuf(maxParts, errCrowded)
	// jsonCodec refuses a field that it does not know. A mistyped "tags" would otherwise run every scenario.
	jsonCodec = wire.JSON(maxParts, errCrowded, protojson.Unmarshal)
)
