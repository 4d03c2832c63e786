package wire

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Codec is a format for Connect that refuses a message of too many parts before it decodes it.
type Codec struct {
	name    string
	crowded func([]byte, proto.Message) bool
	refusal error
	decode  func([]byte, proto.Message) error
	encode  func(proto.Message) ([]byte, error)
}

// Protobuf returns the binary format, for messages with up to so many others inside them.
func Protobuf(parts int, refusal error) Codec {
	return Codec{"proto", func(data []byte, kind proto.Message) bool { return Crowded(data, kind, parts) }, refusal, proto.Unmarshal, proto.Marshal}
}

// JSON returns the format that decode reads, for texts with up to so many opening braces.
func JSON(parts int, refusal error, decode func([]byte, proto.Message) error) Codec {
	return Codec{"json", func(data []byte, _ proto.Message) bool { return bytes.Count(data, []byte("{")) > parts }, refusal, decode, protojson.Marshal}
}

// As returns the same format under another name.
func (c Codec) As(name string) Codec {
	c.name = name
	return c
}

// Name is the format's part of a content type.
func (c Codec) Name() string { return c.name }

// Marshal encodes a protobuf message.
func (c Codec) Marshal(message any) ([]byte, error) { return c.encode(message.(proto.Message)) }

// Unmarshal decodes into a protobuf message.
func (c Codec) Unmarshal(data []byte, into any) error {
	if c.crowded(data, into.(proto.Message)) {
		return c.refusal
	}
	return c.decode(data, into.(proto.Message))
}
