package mask

import (
	"encoding/hex"
	"regexp"
	"strings"
)

// literalBreak ends a text in quotes, which goes on in quotes on the next line.
var literalBreak = regexp.MustCompile(`^["'](?: \+)?\r?\n[ \t]+b?["']`)

// wrappings undo what Python's pprint and Node's inspect do to a long text.
var wrappings = []escape{{'\'', readLiteralBreak}, {'"', readLiteralBreak}}

func readLiteralBreak(s string) (string, int) {
	if len(s) < 2 || strings.IndexByte(" \r\n", s[1]) < 0 {
		return "", 0
	}
	return "", len(literalBreak.FindString(s[:min(len(s), lookAhead)]))
}

// dumpLine is one of hex.Dump, hexdump -C or xxd: an offset, the bytes in hex, and the same as text.
var dumpLine = regexp.MustCompile(`([0-9a-f]{7}0)(?:  ((?:[0-9a-f]{2} {1,2}){1,16}) *\||: ((?:[0-9a-f]{2,4} ){1,8}) )[^\r\n]{0,40}`)

// decodeDumps returns a view of only the bytes that dumps show, or nil. Each byte stands for the whole of its line.
func decodeDumps(v *view) *view {
	d := draft{view: view{parent: v}}
	next := 0
	for line := range strings.Lines(v.text) {
		start := next
		next += len(line)
		if !strings.Contains(line, "0  ") && !strings.Contains(line, "0: ") {
			continue
		}
		at := dumpLine.FindStringIndex(line)
		if at == nil {
			continue
		}
		found := dumpLine.FindStringSubmatch(line[at[0]:at[1]])
		// What stands before an odd digit is kept.
		decoded, _ := hex.DecodeString(strings.ReplaceAll(found[2]+found[3], " ", ""))
		text := string(decoded)
		if found[1] == "00000000" {
			text = "\n" + text
		}
		d.skipTo(span{start + at[0], start + at[1]}, text)
	}
	d.copied = len(v.text)
	return d.finish()
}

// byteNotations read one byte of a list, as in [83 101], 53 65 and {0x53, 0x65}.
var byteNotations = []func(word string) (byte, bool){decimalByte, hexByte}

func decimalByte(word string) (byte, bool) {
	if len(word) > 3 {
		return 0, false
	}
	n, ok := number(word, 0, len(word), 10)
	return byte(n), ok && n <= 0xff
}

func hexByte(word string) (byte, bool) {
	digits, marked := strings.CutPrefix(word, "0x")
	if len(digits) != 2 && (!marked || len(digits) != 1) {
		return 0, false
	}
	n, ok := number(digits, 0, len(digits), 16)
	return byte(n), ok
}

// decodeByteLists returns a view of only the lists of bytes, one to a line, or nil. Each byte stands for the whole of its list.
func decodeByteLists(v *view, read func(string) (byte, bool)) *view {
	d := draft{view: view{parent: v}}
	var list []byte
	for at := 0; at < len(v.text); {
		var length int
		list, length = readByteList(list[:0], v.text[at:], read)
		if len(list) >= minBinary {
			d.skipTo(span{at, at + length}, string(list)+"\n")
		}
		at += max(length, wordLength(v.text[at:]), 1)
	}
	d.copied = len(v.text)
	return d.finish()
}

// readByteList appends the bytes that are listed at the start of s, and returns the length of the list.
func readByteList(list []byte, s string, read func(string) (byte, bool)) (_ []byte, length int) {
	for at := 0; ; {
		end := at + wordLength(s[at:])
		b, ok := read(s[at:end])
		if !ok {
			return list, length
		}
		list = append(list, b)
		length = end
		at = len(s) - len(strings.TrimLeft(s[end:], " ,:\r\n\t"))
	}
}

func wordLength(s string) (n int) {
	for n < len(s) && ('0' <= s[n] && s[n] <= '9' || 'a' <= lower(s[n]) && lower(s[n]) <= 'z') {
		n++
	}
	return n
}
