package mask

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"path"
	"slices"
	"unicode/utf8"
)

// maxMembers bounds the files of one archive.
const maxMembers = 20_000

// member is a file in a zip archive, such as a Playwright trace or a spreadsheet.
type member struct {
	file *zip.File
	data
}

// isProgram says that the file is a page's script or style sheet. What follows a name such as "token" there is code, and no secret to look for elsewhere.
func (f member) isProgram() bool {
	return slices.Contains([]string{".js", ".mjs", ".cjs", ".map", ".css"}, path.Ext(f.file.Name))
}

func isZip(b []byte) bool { return bytes.HasPrefix(b, []byte("PK\x03\x04")) }

// openArchive reads the files of data that is a zip archive. One that cannot be read, such as an encrypted one, is marked as unread.
func (m *Masker) openArchive(d *data, depth int) {
	archive, err := zip.NewReader(bytes.NewReader(d.plain), int64(len(d.plain)))
	if err != nil || depth >= maxDepth || len(archive.File) == 0 || len(archive.File) > maxMembers {
		d.unread = true
		return
	}
	for _, file := range archive.File {
		content, ok := m.extract(file)
		if !ok {
			d.members = append(d.members, member{file, data{unread: true}})
			continue
		}
		d.members = append(d.members, member{file, m.openAt(content, false, depth+1)})
	}
}

// extract passes over a file that is too large, which leaves room for those after it.
func (m *Masker) extract(file *zip.File) (content []byte, ok bool) {
	if file.UncompressedSize64 > uint64(max(maxInflated-m.inflated, 0)) {
		return nil, false
	}
	reader, err := file.Open()
	if err != nil {
		return nil, false
	}
	defer reader.Close()
	// The reader fails on more than the size that the archive states.
	content, err = io.ReadAll(reader)
	m.inflated += len(content)
	return content, err == nil
}

// hideArchive writes an archive anew if it holds a secret. What is no file's name or content is left out of a new one.
func (m *Masker) hideArchive(d data) (hidden []byte, changed bool) {
	changed = m.findBinary(string(d.plain)) != nil
	names := make([]string, len(d.members))
	contents := make([][]byte, len(d.members))
	for i, inner := range d.members {
		names[i] = m.known(inner.file.Name)
		contents[i] = m.hideMember(inner)
		changed = changed || names[i] != inner.file.Name || !bytes.Equal(contents[i], inner.written)
	}
	if !changed {
		return d.plain, false
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i, inner := range d.members {
		header := &zip.FileHeader{Name: names[i], Method: zip.Deflate, Modified: inner.file.Modified}
		header.SetMode(inner.file.Mode())
		if inner.file.Method == zip.Store {
			header.Method = zip.Store
		}
		w, err := archive.CreateHeader(header)
		if err != nil {
			return []byte(Hidden), true
		}
		// Writing to memory fails only for a folder, which has no content.
		_, _ = w.Write(contents[i])
	}
	_ = archive.Close()
	return out.Bytes(), true
}

// hideMember keeps each line of JSON valid, as the program that opens the archive would give up on one that is not.
func (m *Masker) hideMember(f member) []byte {
	d := f.data
	// A trace's viewer draws with the style sheets, in which "password" is only a selector.
	if path.Ext(f.file.Name) == ".css" && !d.unread && isText(d.written) {
		return []byte(m.known(string(d.written)))
	}
	hidden := m.hideData(d)
	if d.unread || bytes.Equal(hidden, d.written) || !utf8.Valid(d.written) {
		return hidden
	}
	if json.Valid(d.written) && !json.Valid(hidden) {
		return []byte(m.hideJSON("", string(d.written)))
	}
	was := slices.Collect(bytes.Lines(d.written))
	lines := slices.Collect(bytes.Lines(hidden))
	if len(lines) != len(was) {
		return hidden
	}
	for i, line := range lines {
		if bytes.HasPrefix(was[i], []byte("{")) && !json.Valid(line) && json.Valid(was[i]) {
			lines[i] = []byte(m.hideJSON("", string(was[i])) + "\n")
		}
	}
	return bytes.Join(lines, nil)
}
