package tracing

import (
	"compress/gzip"
	"errors"
	"io"
	"sync/atomic"
)

// maxReading bounds the bytes of all requests that are under way, once they are unpacked.
const maxReading = 2 * maxExport

// body counts a request's bytes as they arrive, so a sender that only announces a large one takes no room.
type body struct {
	io.Reader
	// all counts the bytes of all requests, and own those of this one.
	all *atomic.Int64
	own int64
	// limit is the size past which the request is too large.
	limit int64
	// full says that there was no room for it.
	full bool
}

func (b *body) Read(into []byte) (int, error) {
	n, err := b.Reader.Read(into)
	b.own += int64(n)
	all := b.all.Add(int64(n))
	switch {
	case b.own > b.limit:
		return 0, errTooLarge
	case all > maxReading:
		b.full = true
		return 0, errFull
	}
	return n, err
}

// refusal says why a request was not read to its end.
func (b *body) refusal() error {
	if b.own > b.limit {
		return errTooLarge
	}
	if b.full {
		return errFull
	}
	return errMalformed
}

// release gives the room back, once nothing uses the bytes any more.
func (b *body) release() { b.all.Add(-b.own) }

// readExport returns the unpacked bytes of an export. Whether or not it fails, the caller must call release.
func (r *Receiver) readExport(from io.Reader, zipped bool) (export []byte, release func(), err error) {
	counted := &body{Reader: from, all: &r.reading, limit: maxExport}
	if zipped {
		counted.Reader, err = gzip.NewReader(io.LimitReader(from, maxExport))
		if err != nil {
			return nil, counted.release, errMalformed
		}
	}
	export, err = io.ReadAll(counted)
	if err != nil && !errors.Is(err, errTooLarge) && !errors.Is(err, errFull) {
		err = errMalformed
	}
	return export, counted.release, err
}
