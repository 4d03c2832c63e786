package mask

import (
	"encoding/binary"
	"unicode/utf16"
)

// byteOrder is that of a text in UTF-16.
type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// wideSample is how many characters tell UTF-16 that has no mark of its byte order.
const wideSample = 32

// fromUTF16 returns data as it is, and no order, unless it is text in UTF-16.
func fromUTF16(b []byte) ([]byte, byteOrder) {
	for _, order := range []byteOrder{binary.LittleEndian, binary.BigEndian} {
		if !startsWide(b, order) {
			continue
		}
		units := make([]uint16, len(b)/2)
		for i := range units {
			units[i] = order.Uint16(b[2*i:])
		}
		text := []byte(string(utf16.Decode(units)))
		if isText(text) {
			return text, order
		}
	}
	return b, nil
}

// startsWide looks for the mark, or for a start that is mostly Latin.
func startsWide(b []byte, order byteOrder) bool {
	sample := min(len(b)/2, wideSample)
	latin := 0
	for i := range sample {
		if order.Uint16(b[2*i:]) <= 0xff {
			latin++
		}
	}
	return sample > 0 && (order.Uint16(b) == 0xfeff || latin > sample/2)
}

func toUTF16(text []byte, order byteOrder) (b []byte) {
	for _, unit := range utf16.Encode([]rune(string(text))) {
		b = order.AppendUint16(b, unit)
	}
	return b
}
