package api

import (
	"bytes"
	"errors"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/wire"
)

// maxParts bounds the messages inside a request. An empty one takes two bytes there, and a hundred or more in memory.
const maxParts = 2_000_000

var errCrowded = errors.New("a request may have 2,000,000 parts")

type boundedProtobuf struct{}

func (boundedProtobuf) Name() string { return "proto" }

func (boundedProtobuf) Marshal(message any) ([]byte, error) {
	return proto.Marshal(message.(proto.Message))
}

func (boundedProtobuf) Unmarshal(data []byte, message any) error {
	if wire.Crowded(data, message.(proto.Message), maxParts) {
		return errCrowded
	}
	return proto.Unmarshal(data, message.(proto.Message))
}

// strictJSON refuses a field that it does not know. A mistyped "tags" would otherwise run every scenario.
type strictJSON string

func (c strictJSON) Name() string { return string(c) }

func (strictJSON) Marshal(message any) ([]byte, error) {
	return protojson.Marshal(message.(proto.Message))
}

func (strictJSON) Unmarshal(data []byte, message any) error {
	if bytes.Count(data, []byte("{")) > maxParts {
		return errCrowded
	}
	return protojson.Unmarshal(data, message.(proto.Message))
}
