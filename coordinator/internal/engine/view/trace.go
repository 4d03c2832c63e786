package view

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// A trace id says which attempt it belongs to, so that a span from a component needs no table to be
// found. Its last 7 bytes are a hash that only the record can make. They also scramble the first 9:
// the run's id in 4, the ordinal in 3, the attempt, and a mark.

const (
	placeBytes = 9
	traceMark  = 0x53
)

// TraceIDs returns the ids of an attempt's trace, and of its first span.
func TraceIDs(run *recordv1.Run, ordinal uint32, attempt int) (trace, span []byte) {
	sum := sha256.Sum256(fmt.Append(nil, run.GetUid(), " ", ordinal, " attempt ", attempt))
	place := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(run.GetId())), ordinal<<8|uint32(uint8(attempt)))
	return scramble(append(append(place, traceMark), sum[:7]...)), sum[8:16]
}

func scramble(id []byte) []byte {
	pad := sha256.Sum256(id[placeBytes:])
	out := append([]byte{}, id...)
	for i := range placeBytes {
		out[i] ^= pad[i]
	}
	return out
}

// Traced returns the attempt that a trace id claims to be of. Only [TraceIDs] can confirm that.
func Traced(id []byte) (run int64, ordinal uint32, attempt int, ok bool) {
	if len(id) != 16 {
		return 0, 0, 0, false
	}
	place := scramble(id)
	return int64(binary.BigEndian.Uint32(place)), binary.BigEndian.Uint32(place[4:]) >> 8, int(place[7]), place[8] == traceMark
}
