package mask

import (
	"encoding/binary"
	"slices"
)

// Prints recognises secrets without holding them: a length and a rolling hash for each of their forms.
// A short secret can be guessed from its print, so prints are kept encrypted, and not for long.
type Prints []byte

const (
	printSize = 12
	base      = 0x9E3779B97F4A7C15
)

func hash(s string) (h uint64) {
	for i := range len(s) {
		h = h*base + uint64(s[i])
	}
	return h
}

// Prints returns those of the secrets that have been added.
func (m *Masker) Prints() (p Prints) {
	for _, form := range m.forms {
		p = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(p, uint32(len(form))), hash(form))
	}
	return p
}

// AddPrints makes the masker hide the secrets that some prints were taken of.
func (m *Masker) AddPrints(p Prints) {
	if m.prints == nil {
		m.prints = map[int][]uint64{}
	}
	for ; len(p) >= printSize; p = p[printSize:] {
		length := int(binary.BigEndian.Uint32(p))
		m.prints[length] = append(m.prints[length], binary.BigEndian.Uint64(p[4:]))
	}
}

// printed returns the parts of s that have one of the prints.
func (m *Masker) printed(s string) (found []string) {
	for length, hashes := range m.prints {
		if length == 0 || length > len(s) {
			continue
		}
		h, top := hash(s[:length]), uint64(1)
		for range length {
			top *= base
		}
		for end := length; ; end++ {
			if part := s[end-length : end]; slices.Contains(hashes, h) && !slices.Contains(found, part) {
				found = append(found, part)
			}
			if end == len(s) {
				break
			}
			h = h*base + uint64(s[end]) - top*uint64(s[end-length])
		}
	}
	return found
}
