// Package text reads the files that people write: UTF-8, or UTF-16 with a byte-order mark.
// A diagram may be in the encoding that it declares.
package text

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 8 << 20

// ReadFile returns a file's text.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return "", err
	}
	return Decode(path, data)
}

// Decode returns the text in data. The name is for errors.
func Decode(name string, data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", fmt.Errorf("%s: the file is larger than the limit of %d MiB; split it", name, MaxBytes>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if strings.EqualFold(filepath.Ext(name), ".bpmn") {
		text, err = asDeclared(text)
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
	}
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s: the file has zero bytes, as UTF-32 or UTF-16 with no byte-order mark does; save it as UTF-8", name)
	}
	for i, line := range Lines(text) {
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("%s:%d: the file is not UTF-8, but perhaps Windows-1252 or Latin-1; save it as UTF-8", name, i+1)
		}
	}
	return text, nil
}

var declaration = regexp.MustCompile(`^\s*(<\?xml[^>]*?\sencoding\s*=\s*["'])([\w.:-]+)`)

// asDeclared decodes XML from the encoding that it names, and makes it name UTF-8.
func asDeclared(xml string) (text string, err error) {
	found := declaration.FindStringSubmatch(xml)
	if found == nil {
		return xml, nil
	}
	text = found[1] + "UTF-8" + xml[len(found[0]):]
	if declared, _ := htmlindex.Get(found[2]); declared != nil && !utf8.ValidString(text) && !strings.EqualFold(found[2], "UTF-8") {
		return declared.NewDecoder().String(text)
	}
	return text, nil
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// PlainLineEnds gives text the line ends of Unix.
func PlainLineEnds(text string) string { return lineEnds.Replace(text) }

// Lines splits text at the line ends of any system.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(lineEnds.Replace(text), "\n"), "\n")
}

// Hash names a text: its SHA-256, in hexadecimal.
func Hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Clip shortens a text to about n bytes.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}

// ClipMiddle shortens a text to about n bytes, and keeps both of its ends: in whole lines, if it has any there.
// An error's cause may stand at either end. Python puts it last.
func ClipMiddle(text string, n int) string {
	if len(text) <= n {
		return text
	}
	head := text[:n/2]
	tail := text[len(text)-n/2:]
	if end := strings.LastIndexByte(head, '\n'); end >= len(head)/2 {
		head = head[:end+1]
	}
	if start := strings.IndexByte(tail, '\n'); start >= 0 && start <= len(tail)/2 {
		tail = tail[start:]
	}
	return strings.ToValidUTF8(head, "") + "…" + strings.ToValidUTF8(tail, "")
}
