package text_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

func TestDecodeReadsWhatEditorsSave(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-8":                 "é\n",
		"UTF-8 with a mark":     "\xEF\xBB\xBFé\n",
		"UTF-16, little-endian": "\xFF\xFE\xE9\x00\n\x00",
		"UTF-16, big-endian":    "\xFE\xFF\x00\xE9\x00\n",
	} {
		decoded, err := text.Decode("a.feature", []byte(data))
		require.NoError(t, err, name)
		assert.Equal(t, "é\n", decoded, name)
	}
}

func TestDecodeRefusesWhatItWouldHaveToGuess(t *testing.T) {
	for data, want := range map[string]string{
		"a\r\nb\rcaf\xE9":               "a.feature:3: the file is not UTF-8",
		"\xEF\xBB\xBFa\ncaf\xE9":        "a.feature:2: the file is not UTF-8",
		"a\x00b\x00":                    "a.feature: the file has zero bytes",
		"\xFF\xFE\x00\x00a\x00\x00\x00": "a.feature: the file has zero bytes",
	} {
		_, err := text.Decode("a.feature", []byte(data))
		assert.ErrorContains(t, err, want, "%q", data)
	}
}

func TestOnlyADiagramIsReadInTheEncodingThatItDeclares(t *testing.T) {
	declaring := func(encoding, content string) string {
		return `<?xml version="1.0" encoding="` + encoding + `"?><a>` + content + "</a>"
	}
	for _, content := range []string{"caf\xE9", "café"} {
		decoded, err := text.Decode("a.BPMN", []byte(declaring("ISO-8859-1", content)))
		require.NoError(t, err)
		assert.Equal(t, declaring("UTF-8", "café"), decoded)
	}
	for name, encoding := range map[string]string{"a.feature": "ISO-8859-1", "a.bpmn": "utf-8", "b.bpmn": "unheard-of"} {
		_, err := text.Decode(name, []byte(declaring(encoding, "caf\xE9")))
		assert.ErrorContains(t, err, "not UTF-8", name)
	}
}

func TestAFilePastTheLimitIsRefusedAndNotCut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.feature")
	_, err := text.ReadFile(path)
	require.ErrorIs(t, err, fs.ErrNotExist)

	require.NoError(t, os.WriteFile(path, bytes.Repeat([]byte("a"), text.MaxBytes), 0o600))
	read, err := text.ReadFile(path)
	require.NoError(t, err)
	assert.Len(t, read, text.MaxBytes)

	require.NoError(t, os.WriteFile(path, []byte(read+"a"), 0o600))
	_, err = text.ReadFile(path)
	assert.ErrorContains(t, err, "larger than the limit of 8 MiB")
}

func TestLineEndsOfEverySystem(t *testing.T) {
	assert.Equal(t, []string{"a", "b", "c", "d", "", "e"}, text.Lines("a\nb\r\nc\rd\r\r\n\ne\n"))
	assert.Equal(t, "a\nb\n", text.PlainLineEnds("a\r\nb\r"))
	assert.Empty(t, text.Lines(""))
}

func TestClipSplitsNoLetter(t *testing.T) {
	assert.Equal(t, "café", text.Clip("café", 5))
	assert.Equal(t, "caf…", text.Clip("café", 4))
}

func TestHashIsSHA256(t *testing.T) {
	assert.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", text.Hash("abc"))
}

func TestClipMiddleKeepsBothEnds(t *testing.T) {
	assert.Equal(t, "short", text.ClipMiddle("short", 5))
	assert.Equal(t, "é…é", text.ClipMiddle("ééééé", 6))
	assert.Equal(t, "first\n…\nlast", text.ClipMiddle("first\nsecond\nthird\nlast", 14))
}
