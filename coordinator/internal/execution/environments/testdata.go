package environments

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/internal/spelling"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// testData is the sets of one environment.
type testData struct {
	environment string
	files       map[string]*dataFile
}

func newTestData(environment string, site config.Site) *testData {
	return openTestData(environment, dataFilesOf(site))
}

func dataFilesOf(site config.Site) map[string]*recordv1.DataFile {
	files := map[string]*recordv1.DataFile{}
	for name, set := range site.TestData {
		files[name] = &recordv1.DataFile{Path: string(set.File), Secret: set.Secret.Strings(), SingleUse: set.SingleUse, PerCopy: set.PerCopy}
	}
	return files
}

func openTestData(environment string, files map[string]*recordv1.DataFile) *testData {
	d := &testData{environment: environment, files: map[string]*dataFile{}}
	for name, file := range files {
		spec := dataset.Spec{File: fromHere(file.GetPath()), Secret: file.GetSecret(), SingleUse: file.GetSingleUse(), PerCopy: file.GetPerCopy()}
		d.files[name] = &dataFile{name: name, path: file.GetPath(), spec: spec, sleep: time.Sleep}
	}
	return d
}

// fromHere shortens a path below the working folder.
func fromHere(path string) string {
	relative, err := filepath.Rel(absolute("."), path)
	if err != nil || !filepath.IsLocal(relative) {
		return path
	}
	return relative
}

func (d *testData) Names() []string { return slices.Sorted(maps.Keys(d.files)) }

func (d *testData) Set(name string) (*dataset.Set, error) {
	if file := d.files[name]; file != nil {
		return file.current()
	}
	if len(d.files) == 0 {
		return nil, errorOf(dataset.ErrNoSet, "environment %s has no test data. Add it to %s, as in test-data: {%.80s: {file: %.80[3]s.csv}}", d.environment, config.FileName, name)
	}
	return nil, errorOf(dataset.ErrNoSet, "environment %s has no test data %.80q; the nearest is %q", d.environment, name, spelling.Nearest(name, d.Names()))
}

const (
	// A changed file counts once it has stayed the same for settling. One that is still changing after some tries is refused.
	settling      = 200 * time.Millisecond
	settlingTries = 5
	// trustStat is for how long a file's size and time stand for its bytes. Some file systems keep coarse times.
	trustStat = time.Second
)

// dataFile keeps a set for as long as its file stays the same.
type dataFile struct {
	name, path string
	spec       dataset.Spec
	sleep      func(time.Duration)

	mu   sync.Mutex
	last contents
	set  *dataset.Set
	err  error
	// whole holds the last bytes that made a set.
	whole []byte
}

// contents is what a file had at some time.
type contents struct {
	data []byte
	info fs.FileInfo
	read time.Time
}

func (f *dataFile) current() (*dataset.Set, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.looksUnchanged() {
		return f.set, f.err
	}
	now, err := f.read()
	if err != nil {
		return nil, err
	}
	if f.last.info != nil && bytes.Equal(now.data, f.last.data) {
		f.last = now
		return f.set, f.err
	}
	now, err = f.settle(now)
	if err != nil {
		return nil, err
	}
	f.last = now
	f.set, f.err = f.parse(now.data)
	return f.set, f.err
}

func (f *dataFile) looksUnchanged() bool {
	if time.Since(f.last.read) > trustStat {
		return false
	}
	info, err := os.Stat(f.path)
	return err == nil && os.SameFile(info, f.last.info) && info.Size() == f.last.info.Size() && info.ModTime().Equal(f.last.info.ModTime())
}

func (f *dataFile) read() (contents, error) {
	c, err := readContents(f.path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return contents{}, fmt.Errorf("%s: the file of test data %s cannot be read: %w", f.spec.File, f.name, err)
	}
	return c, nil
}

func readContents(path string) (contents, error) {
	// To open a pipe would be to wait for its writer.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return contents{}, errors.New("it is no plain file")
	}
	file, err := os.Open(path)
	if err != nil {
		return contents{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, text.MaxBytes+1))
	if err != nil {
		return contents{}, err
	}
	info, err := file.Stat()
	return contents{data: data, info: info, read: time.Now()}, err
}

// settle waits for a program that is writing the file.
func (f *dataFile) settle(c contents) (contents, error) {
	for range settlingTries {
		if c.read.Sub(c.info.ModTime()) > trustStat {
			return c, nil
		}
		f.sleep(settling)
		later, err := f.read()
		if err != nil || bytes.Equal(later.data, c.data) {
			return later, err
		}
		c = later
	}
	return contents{}, fmt.Errorf("%s: the file of test data %s is still being written", f.spec.File, f.name)
}

func (f *dataFile) parse(data []byte) (*dataset.Set, error) {
	if isCutOff(data, f.whole) {
		return nil, fmt.Errorf("%s: the file stops in the middle of a line that it had before. If it is whole, end it with a line break", f.spec.File)
	}
	set, err := dataset.Parse(f.name, data, f.spec)
	if err == nil {
		f.whole = data
	}
	return set, err
}

// isCutOff finds what a save leaves that has not finished. If it stops in a last cell, it is good CSV with a wrong value.
func isCutOff(data, before []byte) bool {
	rest, found := bytes.CutPrefix(before, data)
	// UTF-16 has a zero byte beside each line break.
	kept := bytes.TrimRight(data, "\x00")
	rest = bytes.TrimLeft(rest, "\x00")
	if !found || len(kept) == 0 || len(rest) == 0 {
		return false
	}
	return !bytes.ContainsAny([]byte{kept[len(kept)-1], rest[0]}, "\r\n")
}
