package mask

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

const (
	// minRun keeps ordinary words from being read as base64, unless they end as it does.
	minRun = 12
	// minWrapped is the shortest line at which encoders wrap base64.
	minWrapped = 60
	// sampleRun is as much of a run as is decoded to see whether it is text.
	sampleRun = 24
)

var inBase64 = func() (in [256]bool) {
	for _, c := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_") {
		in[c] = true
	}
	return in
}()

var toStandard = strings.NewReplacer("-", "+", "_", "/", "\r", "", "\n", "", "=", "")

// decodeRuns returns a view of only those runs of base64 or hex that stand for text, one to a line, or nil.
// Any part of a line stands for the whole of its run.
func (m *Masker) decodeRuns(v *view) *view {
	d := draft{view: view{parent: v}}
	for at := 0; at < len(v.text); {
		run := v.text[at : at+runLength(v.text[at:])]
		part := span{at, at + len(run)}
		at += max(len(run), 1)
		if len(run) < minRun && (len(run)%4 != 0 || !strings.HasSuffix(run, "=")) {
			continue
		}
		text, whole := m.decodeRun(run)
		if !whole {
			d.unread = append(d.unread, span{d.out.Len(), d.out.Len() + 1})
		} else if text == "" {
			continue
		}
		if endsAtCut(v.text[part.end:]) {
			text += cutMark
		}
		d.skipTo(part, text+"\n")
	}
	d.copied = len(v.text)
	return d.finish()
}

// endsAtCut says whether what follows a run is a cut, perhaps inside an escape.
func endsAtCut(rest string) bool {
	broken, _, found := strings.Cut(rest[:min(len(rest), maxBrokenEscape+len(cutMark))], cutMark)
	return found && isBrokenEscape(broken)
}

// runLength returns that of the base64 at the start of s, with its line breaks and its padding.
func runLength(s string) int {
	end := 0
	for {
		start := end
		for end < len(s) && inBase64[s[end]] {
			end++
		}
		if end == 0 {
			return 0
		}
		line := end - start
		next := end
		if line >= minWrapped && line%4 == 0 {
			next += len(s[end:]) - len(strings.TrimPrefix(strings.TrimPrefix(s[end:], "\r"), "\n"))
		}
		if next == end || next == len(s) || !inBase64[s[next]] {
			break
		}
		end = next
	}
	for padding := 0; padding < 2 && end < len(s) && s[end] == '='; padding++ {
		end++
	}
	return end
}

// decodeRun returns nothing for a run that stands for no text. It is not whole if it was too large to decompress.
func (m *Masker) decodeRun(run string) (text string, whole bool) {
	for _, decode := range []func(string) []byte{fromHex, fromBase64} {
		sample := decode(run[:min(len(run), sampleRun)])
		if isCompressed(sample) {
			inflated, state := m.inflate(decode(run))
			return string(inflated), state != tooLarge
		}
		if isText(sample) {
			return string(decode(run)), true
		}
	}
	return "", true
}

// fromHex returns nothing unless all of the run is hex.
func fromHex(run string) []byte {
	if strings.Trim(run, "0123456789abcdefABCDEF\r\n") != "" {
		return nil
	}
	decoded, _ := hex.DecodeString(toStandard.Replace(run))
	return decoded
}

// fromBase64 returns as much as can be decoded.
func fromBase64(run string) []byte {
	decoded, _ := base64.RawStdEncoding.DecodeString(toStandard.Replace(run))
	return decoded
}

// isText allows the last character to be cut in two.
func isText(b []byte) bool {
	for rest := b; len(rest) > 0 && utf8.FullRune(rest); {
		r, size := utf8.DecodeRune(rest)
		if isControl(r) || r == utf8.RuneError && size == 1 {
			return false
		}
		rest = rest[size:]
	}
	return len(b) > 0
}

// isControl leaves out what a terminal's text has in it.
func isControl(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\v\f\r\x1b", r) }
