package compare

import (
	"bufio"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes is the size of the largest file that is read.
const maxBytes = 1 << 30

// Report is what a team's own runner has written.
type Report struct {
	entries []*entry
	// faults are failures outside any scenario.
	faults []string
}

// entry is the last attempt at a scenario.
type entry struct {
	// uri and line are empty in JUnit, which has a scope instead.
	uri  string
	line uint32
	// scope names the feature, or something in it. It is empty if the runner does not say.
	scope  string
	name   string
	ending ending
}

func (e *entry) place() string {
	if e.uri == "" {
		return e.scope
	}
	return fmt.Sprintf("%s:%d", e.uri, e.line)
}

var (
	errCutOff = errors.New("the file is cut off; let the runner finish, and compare again")
	errFormat = errors.New("this is not Cucumber JSON, Cucumber Messages or JUnit XML")
)

// Read reads a report in whichever format it has, or a folder of JUnit files. It refuses one that is not whole, or has no scenario.
func Read(path string) (*Report, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	r := &Report{}
	if info.IsDir() {
		err = r.readFolder(path)
	} else {
		err = r.readFile(path)
	}
	if err != nil {
		return nil, err
	}
	if len(r.entries) == 0 {
		return nil, fmt.Errorf("%s has no scenario, so there is nothing to compare", path)
	}
	return r, nil
}

func (r *Report) readFolder(path string) error {
	files, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.IsDir() || !strings.EqualFold(filepath.Ext(file.Name()), ".xml") {
			continue
		}
		// Failsafe and TestNG put summaries of their own beside the reports.
		err := r.readFile(filepath.Join(path, file.Name()))
		if err != nil && !errors.Is(err, errOtherXML) {
			return err
		}
	}
	return nil
}

func (r *Report) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > maxBytes {
		return fmt.Errorf("%s is larger than the limit of %d MiB; let the runner write JUnit, which has no attachments", path, maxBytes>>20)
	}
	// A pipe has no size. One that is too long counts as cut off.
	text := transform.NewReader(io.LimitReader(file, maxBytes), unicode.BOMOverride(transform.Nop))
	if err := r.read(bufio.NewReader(text)); err != nil {
		return fmt.Errorf("%s: %w", path, explain(err))
	}
	return nil
}

func (r *Report) read(text *bufio.Reader) error {
	start, _ := text.Peek(text.Size())
	trimmed := strings.TrimSpace(string(start))
	if trimmed == "" {
		return errors.New("the file is empty; let the runner finish, and compare again")
	}
	switch trimmed[0] {
	case '[':
		return r.readJSON(text)
	case '{':
		return r.readMessages(text)
	case '<':
		return r.readJUnit(text)
	}
	return errFormat
}

func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutOff
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok && strings.HasPrefix(syntax.Msg, "unexpected EOF") {
		return errCutOff
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%w; let the runner write the file itself, so that no other output gets into it", err)
	}
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return errFormat
	}
	return err
}
