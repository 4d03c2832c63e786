package mask_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/mask"
	"github.com/stepmesh/stepmesh/internal/testbed"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

const cookie = "Z7Q2KXW4N5RTB3HM6VJD"

// zipped takes each file's name and content in turn.
func zipped(t *testing.T, method uint16, files ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: file[0], Method: method})
		require.NoError(t, err)
		_, err = io.WriteString(w, file[1])
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return out.Bytes()
}

func unzipped(t *testing.T, data []byte) map[string]string {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	files := map[string]string{}
	for _, file := range archive.File {
		reader, err := file.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(reader)
		require.NoError(t, err)
		files[file.Name] = string(content)
	}
	return files
}

func hiddenAttachment(data []byte, secrets ...string) (hidden []byte, notes []string) {
	var m mask.Masker
	m.Add(secrets...)
	result := &stepv1.Result{Evidence: &stepv1.Evidence{Attachments: []*stepv1.Attachment{{Body: &stepv1.Attachment_Data{Data: data}}}}}
	m.Result(result)
	return result.GetEvidence().GetAttachments()[0].GetData(), result.GetEvidence().GetNotes()
}

func TestASecretIsHiddenInEachFileOfAnArchive(t *testing.T) {
	const picture = "\x89PNG\x00\x01\xff\xfe"
	for _, method := range []uint16{zip.Deflate, zip.Store} {
		inner := zipped(t, zip.Deflate, "deep.txt", "as "+cookie)
		hidden, notes := hiddenAttachment(zipped(t, method,
			"folder/", "", "folder/"+cookie+".txt", "visit "+cookie, "page.png", picture, "log.gz", string(testbed.Gzip(cookie)), "inner.zip", string(inner)), cookie)
		assert.Empty(t, notes)
		files := unzipped(t, hidden)
		assert.Len(t, files, 5)
		assert.Equal(t, "visit [hidden]", files["folder/[hidden].txt"])
		assert.Equal(t, picture, files["page.png"])
		assert.Equal(t, "[hidden]", gunzip(t, []byte(files["log.gz"])))
		assert.Equal(t, map[string]string{"deep.txt": "as [hidden]"}, unzipped(t, []byte(files["inner.zip"])))
	}
}

func TestAnArchiveWithNoSecretStaysAsItIs(t *testing.T) {
	archive := zipped(t, zip.Deflate, "a.txt", "nothing to hide")
	hidden, _ := hiddenAttachment(archive, cookie)
	assert.Equal(t, archive, hidden)
}

func TestACookieThatNobodyDeclaredIsHiddenInATraceThatStaysJSON(t *testing.T) {
	network := `{"headers":[{"name":"Cookie","value":"visit=` + cookie + `"}]}` + "\n" + `{"token":4711081542,"secret":{"pin":90210771}}` + "\n"
	hidden, _ := hiddenAttachment(zipped(t, zip.Deflate, "trace.trace", `{"params":{"text":"`+cookie+`"}}`, "trace.network", network))
	for name, content := range unzipped(t, hidden) {
		for _, secret := range []string{cookie, "4711081542", "90210771"} {
			assert.NotContains(t, content, secret, name)
		}
		for line := range strings.Lines(content) {
			assert.True(t, json.Valid([]byte(line)), line)
		}
	}
}

func TestAPagesCodeIsNotTakenForCredentials(t *testing.T) {
	const style = ".token:hover{color:#a31515}"
	hidden, _ := hiddenAttachment(zipped(t, zip.Deflate,
		"app.js", `fetch(url,{credentials:"same-origin"})`, "app.css", style+"/*"+cookie+"*/", "trace.network", `{"site":"same-origin"}`), cookie)
	assert.Equal(t, map[string]string{
		"app.js": `fetch(url,{credentials:"[hidden]"})`, "app.css": style + "/*[hidden]*/", "trace.network": `{"site":"same-origin"}`,
	}, unzipped(t, hidden))
}

func TestWhatCannotBeSearchedInAnArchiveIsHiddenAndNoted(t *testing.T) {
	whole := zipped(t, zip.Deflate, "a.txt", strings.Repeat(cookie, 10))
	hidden, notes := hiddenAttachment(whole[:len(whole)-30])
	assert.Equal(t, "[hidden]", string(hidden))
	assert.Len(t, notes, 1)

	hidden, notes = hiddenAttachment(zipped(t, zip.Deflate, "large.txt", strings.Repeat(" ", 64<<20)+cookie, "small.txt", "kept"))
	assert.Equal(t, map[string]string{"large.txt": "[hidden]", "small.txt": "kept"}, unzipped(t, hidden))
	assert.Len(t, notes, 1)

	for range 6 {
		whole = zipped(t, zip.Deflate, "inner.zip", string(whole))
	}
	_, notes = hiddenAttachment(whole)
	assert.Len(t, notes, 1)
}
