package mask

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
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
