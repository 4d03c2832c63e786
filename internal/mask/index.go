package mask

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// traits says how a secret is looked for.
type traits uint8

const (
	// wholeWord is for a secret that could be a part of any word or number.
	wholeWord traits = 1 << iota
	// byName is for a credential that nobody has declared.
	byName
	// openEnded is for one that was cut before it was seen. The rest of its word is hidden with it.
	openEnded
)

// with returns the traits of a secret that was added both ways.
func (t traits) with(other traits) traits { return t&other | (t|other)&openEnded }

// index finds any number of texts in one pass, as Rabin and Karp do. An automaton could
// not search for fingerprints, and would take some hundred bytes for each byte of a secret.
type index struct {
	traits map[fingerprint]traits
	// starts holds, by their first bytes, the lengths of the texts. Those of the others are tried everywhere.
	starts     map[uint32][]width
	everywhere []width
	// filter has a bit for each hash, which spares most look-ups.
	filter []uint64
	// texts is for searchCuts, which sorts it.
	texts  []string
	sorted bool
}

// width is a length, with the hash's base to that power.
type width struct {
	length int
	power  uint64
}

const (
	startBytes = 4
	filterBits = 14
)

func startOf(s string) uint32 {
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

func filterBit(hash uint64) (word int, bit uint64) {
	n := hash * base >> (64 - filterBits)
	return int(n / 64), 1 << (n % 64)
}

func (x *index) isEmpty() bool { return len(x.traits) == 0 }

func (x *index) add(text string, kind traits) {
	if !x.put(fingerprint{len(text), hash(text)}, kind) {
		return
	}
	if len(text) < startBytes {
		x.everywhere = withLength(x.everywhere, len(text))
		return
	}
	x.starts[startOf(text)] = withLength(x.starts[startOf(text)], len(text))
	x.texts = append(x.texts, text)
	x.sorted = false
}

// put says whether the fingerprint is new.
func (x *index) put(p fingerprint, kind traits) bool {
	if known, ok := x.traits[p]; ok {
		x.traits[p] = known.with(kind)
		return false
	}
	if x.traits == nil {
		x.traits = map[fingerprint]traits{}
		x.starts = map[uint32][]width{}
		x.filter = make([]uint64, 1<<filterBits/64)
	}
	x.traits[p] = kind
	word, bit := filterBit(p.hash)
	x.filter[word] |= bit
	return true
}

func withLength(widths []width, length int) []width {
	if slices.ContainsFunc(widths, func(w width) bool { return w.length == length }) {
		return widths
	}
	power := uint64(1)
	for range length {
		power *= base
	}
	return append(widths, width{length, power})
}

// search reports every place where one of the texts stands in s, also those that overlap.
func (x *index) search(s string, found func(span, traits)) {
	if x.isEmpty() {
		return
	}
	q := query{index: x, text: s, found: found}
	for i := range len(s) {
		if x.everywhere != nil {
			q.try(i, x.everywhere)
		}
		if i+startBytes > len(s) {
			continue
		}
		if widths := x.starts[startOf(s[i:])]; widths != nil {
			q.try(i, widths)
		}
	}
}

// query is one search.
type query struct {
	*index
	text  string
	found func(span, traits)
	// hashes holds that of each start of the text, once one is needed.
	hashes []uint64
	// wordEnd is where the latest open-ended secret ended.
	wordEnd int
}

func (q *query) try(start int, widths []width) {
	if q.hashes == nil {
		q.hashes = make([]uint64, len(q.text)+1)
		for i := range len(q.text) {
			q.hashes[i+1] = q.hashes[i]*base + uint64(q.text[i])
		}
	}
	for _, w := range widths {
		end := start + w.length
		if end > len(q.text) {
			continue
		}
		h := q.hashes[end] - q.hashes[start]*w.power
		if word, bit := filterBit(h); q.filter[word]&bit == 0 {
			continue
		}
		if kind, ok := q.traits[fingerprint{w.length, h}]; ok {
			q.report(span{start, end}, kind)
		}
	}
}

func (q *query) report(at span, kind traits) {
	if kind&wholeWord != 0 && (insideWord(q.text, at.start) || insideWord(q.text, at.end)) {
		return
	}
	if kind&openEnded != 0 {
		at.end = max(at.end, q.wordEnd)
		at.end += lengthUpTo(q.text[at.end:], " \t\r\n\"'<")
		q.wordEnd = at.end
	}
	q.found(at, kind)
}

func insideWord(s string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:at])
	after, _ := utf8.DecodeRuneInString(s[at:])
	return joinsWord(before) && joinsWord(after)
}

// joinsWord leaves out the scripts with no case, many of which put no space between words.
func joinsWord(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsDigit(r) }

// lengthUpTo returns that of the start of s which has none of some characters.
func lengthUpTo(s, stops string) int {
	if i := strings.IndexAny(s, stops); i >= 0 {
		return i
	}
	return len(s)
}
