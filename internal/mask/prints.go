package mask

import "encoding/binary"

// Prints recognises secrets without holding them: a length and a rolling hash for each of their spellings.
// A short secret can be guessed from its print, so prints are kept encrypted, and not for long.
type Prints []byte

type fingerprint struct {
	length int
	hash   uint64
}

const (
	printSize = 12
	// lengthBits leaves the top of a print's first four bytes to its traits.
	lengthBits = 28
	base       = 0x9E3779B97F4A7C15
)

func hash(s string) (h uint64) {
	for i := range len(s) {
		h = h*base + uint64(s[i])
	}
	return h
}

// Prints returns those of all the secrets that the masker knows, in no order.
func (m *Masker) Prints() (p Prints) {
	for known, kind := range m.index.traits {
		p = binary.BigEndian.AppendUint32(p, uint32(kind)<<lengthBits|uint32(known.length))
		p = binary.BigEndian.AppendUint64(p, known.hash)
	}
	return p
}

// AddPrints makes the masker hide the secrets that some prints were taken of.
func (m *Masker) AddPrints(p Prints) {
	for ; len(p) >= printSize; p = p[printSize:] {
		head := binary.BigEndian.Uint32(p)
		known := fingerprint{int(head & (1<<lengthBits - 1)), binary.BigEndian.Uint64(p[4:])}
		if known.length > 0 && m.index.put(known, traits(head>>lengthBits)) {
			m.index.everywhere = withLength(m.index.everywhere, known.length)
		}
	}
}

// Size returns the number of prints that the masker holds.
func (m *Masker) Size() int { return len(m.index.traits) }
