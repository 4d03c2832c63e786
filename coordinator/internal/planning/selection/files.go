package selection

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

// MaxTotalBytes bounds the text of one selection.
const MaxTotalBytes = 256 << 20

// File is a file of scenarios, or of composite steps.
type File struct {
	URI, Text string
	// Lines picks scenarios. If it is nil, all are picked.
	Lines []int
}

// SourceExtensions holds those of the files of scenarios, and of composite steps.
var SourceExtensions = append(slices.Clone(Extensions), composite.Extension)

// IsSource says whether a file's name is that of a file of scenarios, or of composite steps.
func IsSource(path string) bool { return HoldsScenarios(path) || composite.IsFile(path) }

// IsRerun says whether an argument names a rerun file.
func IsRerun(argument string) bool { return strings.HasPrefix(argument, "@") }

// LeftOutMark starts each comment of a rerun file that says what the file leaves out.
const LeftOutMark = "# left out: "

// Read reads the files that arguments name: a file, a folder, PATH:LINE or @RERUN. A file that is named twice counts once.
// It adds the .steps files beside them, and under the paths of their project. leftOut holds what the rerun files say that they leave out.
func Read(arguments []string, project ...string) (files []File, leftOut []string, err error) {
	r := &reader{positions: map[string]int{}}
	var errs []error
	for _, argument := range arguments {
		if IsRerun(argument) {
			errs = append(errs, r.addRerun(argument[1:]))
		} else {
			errs = append(errs, r.add(argument))
		}
	}
	if r.files != nil {
		errs = append(errs, r.addComposites(project))
	}
	return r.files, r.leftOut, errors.Join(errs...)
}

type reader struct {
	files   []File
	leftOut []string
	// positions holds each file's place in files, by its real path.
	positions map[string]int
	bytes     int
}

var (
	withLines = regexp.MustCompile(`^(.+?)((?::\d+)+)$`)
	// Some of Cucumber's runners part the entries of a rerun file with spaces.
	rerunEntry = regexp.MustCompile(`\S.*?(?:(?::\d+)+(?:\s|$)|$)`)
)

func (r *reader) addRerun(path string) error {
	list, err := text.ReadFile(path)
	if err != nil {
		return fmt.Errorf("reading the rerun file: %w", err)
	}
	for _, line := range text.Lines(list) {
		line = strings.TrimSpace(line)
		if what, found := strings.CutPrefix(line, LeftOutMark); found {
			r.leftOut = append(r.leftOut, what)
		}
		if strings.HasPrefix(line, "#") {
			continue
		}
		for _, entry := range rerunEntry.FindAllString(line, -1) {
			err = errors.Join(err, r.add(strings.TrimPrefix(strings.TrimSpace(entry), "file:")))
		}
	}
	return err
}

// SplitLines parts PATH:LINE, which may have any number of lines.
func SplitLines(argument string) (path string, lines []int) {
	found := withLines.FindStringSubmatch(argument)
	if found == nil {
		return argument, nil
	}
	for digits := range strings.SplitSeq(found[2][1:], ":") {
		line, _ := strconv.Atoi(digits)
		lines = append(lines, line)
	}
	return found[1], lines
}

// Also picks more of the file's lines, or for nil all.
func (f *File) Also(lines []int) {
	if f.Lines == nil || lines == nil {
		f.Lines = nil
	} else {
		f.Lines = append(f.Lines, lines...)
	}
}

func (r *reader) add(argument string) error {
	path, lines := SplitLines(argument)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: no such file or folder", path)
	case err != nil:
		return err
	case !info.IsDir():
		return r.addFile(path, lines)
	case lines != nil:
		return fmt.Errorf("%s: a folder has no lines", argument)
	}
	return r.addFolder(path, nil, IsSource)
}

// addFolder follows links, so that no scenario is silently left out, but not in a circle.
func (r *reader) addFolder(path string, above []fs.FileInfo, wanted func(path string) bool) error {
	info, err := os.Stat(path)
	if err != nil || slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		// Hidden files include the copies that editors and macOS leave beside a file.
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" {
			continue
		}
		if target, statErr := os.Stat(inner); statErr == nil && target.IsDir() {
			err = errors.Join(err, r.addFolder(inner, append(above, info), wanted))
		} else if wanted(inner) {
			err = errors.Join(err, r.addFile(inner, nil))
		}
	}
	return err
}

func (r *reader) addFile(path string, lines []int) error {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	identity := absolute
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		identity = resolved
	}
	if i, known := r.positions[identity]; known {
		r.files[i].Also(lines)
		return nil
	}
	if r.bytes > MaxTotalBytes {
		return nil
	}
	source, err := text.ReadFile(path)
	if err != nil {
		return err
	}
	r.bytes += len(source)
	if r.bytes > MaxTotalBytes {
		// A caller parses the files that it gets, to report their faults too.
		r.files = nil
		r.positions = nil
		return fmt.Errorf("the files come to more than %d MiB; split them into several runs", MaxTotalBytes>>20)
	}
	r.positions[identity] = len(r.files)
	r.files = append(r.files, File{uri(path, absolute), source, lines})
	return nil
}

// uri names a file below the working folder in one way, however it was typed.
func uri(path, absolute string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, absolute); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	return strings.ToValidUTF8(filepath.ToSlash(filepath.Clean(path)), "\uFFFD")
}
