// Package wire bounds what it costs to read a request that is small on the wire and large once it is unpacked.
package wire

import (
	"compress/gzip"
	"errors"
	"io"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Limit refuses a message of more than so many bytes. By itself, Connect unpacks all of such a message to report its size.
func Limit(bytes int) connect.HandlerOption {
	return connect.WithHandlerOptions(connect.WithReadMaxBytes(bytes), connect.WithCompression("gzip",
		func() connect.Decompressor { return &unpacker{limit: bytes} },
		func() connect.Compressor { return gzip.NewWriter(io.Discard) }))
}

type unpacker struct {
	gzip.Reader
	limit, read int
}

func (u *unpacker) Reset(packed io.Reader) error {
	u.read = 0
	return u.Reader.Reset(packed)
}

func (u *unpacker) Read(into []byte) (int, error) {
	if u.read > u.limit {
		return 0, errors.New("the rest was not unpacked")
	}
	n, err := u.Reader.Read(into)
	u.read += n
	return n, err
}

const maxDepth = 100

// Crowded says, without decoding it, whether a message of some kind has more than limit messages inside it, or nests them deeper than any real one.
func Crowded(encoded []byte, kind proto.Message, limit int) bool {
	return spend(encoded, kind.ProtoReflect().Descriptor(), limit, maxDepth) < 0
}

// spend takes one from the budget for each inner message. It leaves what is malformed to the decoder.
func spend(encoded []byte, kind protoreflect.MessageDescriptor, budget, depth int) int {
	if depth == 0 {
		return -1
	}
	for budget >= 0 {
		number, form, tag := protowire.ConsumeTag(encoded)
		if tag < 0 {
			break
		}
		size := protowire.ConsumeFieldValue(number, form, encoded[tag:])
		if size < 0 {
			break
		}
		if field := kind.Fields().ByNumber(number); field != nil && field.Message() != nil && form == protowire.BytesType {
			inner, _ := protowire.ConsumeBytes(encoded[tag:])
			budget = spend(inner, field.Message(), budget-1, depth-1)
		}
		encoded = encoded[tag+size:]
	}
	return budget
}
