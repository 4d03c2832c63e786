package mask

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	// minBinary keeps chance matches from damaging pictures.
	minBinary = 6
	// minStretch is the length from which a part of binary data is read as text.
	minStretch = 16
)

// data is a body or an attachment, opened for reading.
type data struct {
	written []byte
	// plain is what was written, with the layers of compression taken off. Each of those is gzip, or else zlib.
	plain  []byte
	layers []bool
	// wide is what plain was decoded from, in that order, if it was UTF-16.
	wide  []byte
	order byteOrder
	// cut says that its end is missing, and unread that it could not be looked into.
	cut, unread bool
	// members holds the files of plain, if that is an archive.
	members []member
}

func (m *Masker) open(written []byte, cut bool) data { return m.openAt(written, cut, 0) }

// openAt is for data that lies in that many archives.
func (m *Masker) openAt(written []byte, cut bool, depth int) data {
	d := data{written: written, plain: written, cut: cut}
	for isCompressed(d.plain) {
		inflated, state := m.inflate(d.plain)
		if state == tooLarge || len(d.layers) == maxDepth {
			d.unread = true
			break
		}
		if state == broken && len(inflated) == 0 {
			break
		}
		d.layers = append(d.layers, isGzip(d.plain))
		d.plain = inflated
		d.cut = d.cut || state == broken
	}
	if isZip(d.plain) && !d.unread {
		m.openArchive(&d, depth)
		return d
	}
	text, order := fromUTF16(d.plain)
	if order != nil {
		d.wide = d.plain
		d.plain = text
		d.order = order
	}
	return d
}

// partlyUnread says that the data, or a file in it, could not be looked into.
func (d data) partlyUnread() bool {
	return d.unread || slices.ContainsFunc(d.members, member.partlyUnread)
}

// learnData adds the credentials that data names. It says whether the data may have something to hide but the secrets that were known.
func (m *Masker) learnData(d data) (found bool) {
	if d.members == nil {
		return d.unread || m.learn(d.view())
	}
	for _, inner := range d.members {
		if inner.isProgram() || m.learnData(inner.data) {
			found = true
		}
	}
	return found
}

// isBinary is false for text in a character set of single bytes.
func (d data) isBinary() bool { return !utf8.Valid(d.plain) && bytes.ContainsFunc(d.plain, isControl) }

// view returns the data as text. Of binary data that is its stretches of text.
func (d data) view() view {
	whole := view{text: string(d.plain)}
	if d.cut {
		whole.text += cutMark
	}
	if !d.isBinary() {
		return whole
	}
	stretches := draft{view: view{parent: &whole}}
	gap := 0
	start := 0
	for at := 0; at <= len(whole.text); {
		r, size := utf8.DecodeRuneInString(whole.text[at:])
		if size > 0 && !isControl(r) && r != utf8.RuneError {
			at += size
			continue
		}
		if at-start >= minStretch {
			stretches.put(span{gap, start}, "\n")
			gap = at
		}
		at += max(size, 1)
		start = at
	}
	stretches.put(span{gap, len(whole.text)}, "\n")
	return *stretches.finish()
}

func (m *Masker) findBinary(s string) (found []span) {
	m.index.search(s, func(at span, _ traits) {
		if at.end-at.start >= minBinary {
			found = append(found, at)
		}
	})
	return found
}

// hideData returns the data as it was written, unless it holds a secret.
func (m *Masker) hideData(d data) []byte {
	// A secret in single bytes inside UTF-16 has no place in the decoded text.
	if d.unread || m.findBinary(string(d.wide)) != nil {
		return []byte(Hidden)
	}
	hidden, changed := m.hidePlain(d)
	// Compressed data that is broken is written anew, which drops what could not be read.
	if !changed && (d.layers == nil || !d.cut) {
		return d.written
	}
	if d.order != nil {
		hidden = toUTF16(hidden, d.order)
	}
	for i := range d.layers {
		hidden = deflate(hidden, d.layers[len(d.layers)-1-i])
	}
	return hidden
}

func (m *Masker) hidePlain(d data) (hidden []byte, changed bool) {
	if d.members != nil {
		return m.hideArchive(d)
	}
	found := m.find(d.view())
	plain := string(d.plain)
	if d.isBinary() {
		found = append(found, m.findBinary(plain)...)
	}
	return []byte(replace(plain, found)), found != nil
}
