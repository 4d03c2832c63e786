package mask

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"strings"
)

// maxInflated bounds what is decompressed for one result. What lies beyond it is hidden unread.
const maxInflated = 64 << 20

type inflation int

const (
	complete inflation = iota
	// broken data ends early, is damaged, or has more after its end.
	broken
	tooLarge
)

func isGzip(b []byte) bool { return bytes.HasPrefix(b, []byte{0x1f, 0x8b, 8}) }

// isCompressed knows gzip, and zlib, which HTTP calls deflate.
func isCompressed(b []byte) bool {
	return isGzip(b) || len(b) > 2 && b[0] == 0x78 && bytes.IndexByte([]byte{0x01, 0x5e, 0x9c, 0xda}, b[1]) >= 0 && !isText(b[:min(len(b), 32)])
}

// inflate returns as much of compressed data as can be read.
func (m *Masker) inflate(b []byte) ([]byte, inflation) {
	source := bytes.NewReader(b)
	reader, err := decompressor(source, isGzip(b))
	if err != nil {
		return nil, broken
	}
	plain, err := io.ReadAll(io.LimitReader(reader, int64(maxInflated-m.inflated)))
	m.inflated += len(plain)
	switch {
	case m.inflated >= maxInflated:
		return nil, tooLarge
	case err != nil || source.Len() > 0:
		return plain, broken
	}
	return plain, complete
}

func decompressor(source io.Reader, asGzip bool) (io.Reader, error) {
	if asGzip {
		return gzip.NewReader(source)
	}
	return zlib.NewReader(source)
}

func deflate(plain []byte, asGzip bool) []byte {
	var out bytes.Buffer
	var writer io.WriteCloser = zlib.NewWriter(&out)
	if asGzip {
		writer = gzip.NewWriter(&out)
	}
	// Writing to memory does not fail.
	_, _ = writer.Write(plain)
	_ = writer.Close()
	return out.Bytes()
}

// attemptCost is counted as decompressed for each stream inside a text, which bounds their number.
const attemptCost = 4 << 10

// inflateInside returns a view of only the compressed data that starts with a mark inside a text, or nil.
// Such data appears once the escapes of printed bytes are undone. Any part of it stands for the whole.
func (m *Masker) inflateInside(v *view, mark string) *view {
	d := draft{view: view{parent: v}}
	for at := lengthBefore(v.text, mark); at < len(v.text); at += lengthBefore(v.text[at:], mark) {
		if m.inflated >= maxInflated {
			d.unread = append(d.unread, span{d.out.Len(), d.out.Len() + 1})
			d.skipTo(span{at, len(v.text)}, "\n")
			break
		}
		plain, length := m.inflateStream(v.text[at:], isGzip([]byte(mark)))
		if m.inflated >= maxInflated {
			continue
		}
		d.skipTo(span{at, at + length}, string(plain)+cutMark+"\n")
		at += length
	}
	d.copied = len(v.text)
	return d.finish()
}

// streamMarks start gzip, and zlib at its usual level.
var streamMarks = []string{"\x1f\x8b\x08", "\x78\x9c"}

// inflateStream returns as much as can be read of the stream at the start of s, and how much of s that took.
func (m *Masker) inflateStream(s string, asGzip bool) (plain []byte, length int) {
	m.inflated += attemptCost
	source := strings.NewReader(s)
	reader, err := decompressor(source, asGzip)
	if err != nil {
		return nil, 1
	}
	zipped, ok := reader.(*gzip.Reader)
	if ok {
		zipped.Multistream(false)
	}
	// A stream that is cut still shows its start.
	plain, _ = io.ReadAll(io.LimitReader(reader, int64(maxInflated-m.inflated)))
	m.inflated += len(plain)
	return plain, len(s) - source.Len()
}
