// Package mirror keeps the files below the working folder and those of a project alike, and loses no edit to either.
//
// It remembers the text that both last had of each file, and so knows which side has changed it.
package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	"github.com/stepmesh/stepmesh/proto/stepmesh/api/v1/apiv1connect"
)

// Mirror is the working folder and one project.
type Mirror struct {
	Server       apiv1connect.FileServiceClient
	URL, Project string
	// Paths limits it to some files and folders. Without them a push takes Default, and a pull everything.
	Paths, Default []string
	// Data is the folder in which it remembers.
	Data  string
	Force bool

	// common holds the hash of the text that both sides last had, by path.
	common map[string]string
	stored map[string]*apiv1.Revision
}

// Outcome is what became of each file. With conflicts, nothing has been done.
type Outcome struct{ Done, Notes, Conflicts []string }

func (m *Mirror) memory() string {
	here, _ := os.Getwd()
	return filepath.Join(m.Data, "mirror-"+text.Hash(m.URL + " " + m.Project + " " + here)[:16]+".json")
}

func (m *Mirror) open(ctx context.Context) error {
	m.common = map[string]string{}
	m.stored = map[string]*apiv1.Revision{}
	// With no memory it only finds more conflicts.
	if remembered, err := os.ReadFile(m.memory()); err == nil {
		_ = json.Unmarshal(remembered, &m.common)
	}
	for _, deleted := range []bool{true, false} {
		all, err := paging.All(ctx, m.Server.ListFiles, &apiv1.ListFilesRequest{Project: m.Project, Deleted: deleted})
		if err != nil {
			return err
		}
		for _, r := range all.GetFiles() {
			m.stored[r.GetPath()] = r
		}
	}
	maps.DeleteFunc(m.stored, func(name string, _ *apiv1.Revision) bool { return !selection.IsSource(name) })
	return nil
}

func (m *Mirror) remember() error {
	if err := database.PrepareFolder(m.Data); err != nil {
		return err
	}
	return report.WriteFile(m.memory(), 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(m.common) })
}

// within says whether some paths take in a file. A file of scenarios brings the .steps files beside it, as it does in a run.
func within(name string, paths []string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(p string) bool {
		p = norm.NFC.String(path.Clean(filepath.ToSlash(p)))
		beside := composite.IsFile(name) && selection.IsSource(p) && path.Dir(p) == path.Dir(name)
		return p == "." || name == p || strings.HasPrefix(name, p+"/") || beside
	})
}

func conflict(name string, theirs *apiv1.Revision) string {
	verb := "saved"
	if theirs.GetDeleted() {
		verb = "deleted"
	}
	return fmt.Sprintf("%s: it differs here from revision %d, which %s %s", name, theirs.GetNumber(), theirs.GetAuthor(), verb)
}

// Push stores what has changed here. With prune it also deletes what was pushed from elsewhere and is not here.
func (m *Mirror) Push(ctx context.Context, prune bool) (o Outcome, err error) {
	if len(m.Paths) == 0 {
		m.Paths = m.Default
	}
	texts, err := m.readHere()
	if err != nil {
		return o, err
	}
	if err := m.open(ctx); err != nil {
		return o, err
	}
	request := &apiv1.ChangeFilesRequest{Project: m.Project, Pushed: true}
	names := slices.Concat(slices.Collect(maps.Keys(texts)), slices.DeleteFunc(slices.Collect(maps.Keys(m.stored)), func(name string) bool { return !within(name, m.Paths) }))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		content, here := texts[name]
		if change := m.toPush(name, content, here, prune, &o); change != nil {
			request.Changes = append(request.Changes, change)
		}
	}
	if o.Conflicts != nil {
		return o, nil
	}
	response, err := m.Server.ChangeFiles(ctx, request)
	for _, r := range response.GetRevisions() {
		m.common[r.GetPath()] = r.GetHash()
		if r.GetNumber() != m.stored[r.GetPath()].GetNumber() {
			o.Done = append(o.Done, done("saved", r))
		}
	}
	// The files that were found alike are worth remembering after a failure too.
	rememberErr := m.remember()
	return o, errors.Join(err, rememberErr)
}

func (m *Mirror) readHere() (map[string]string, error) {
	files, _, err := selection.Read(m.Paths)
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for _, f := range files {
		if !filepath.IsLocal(f.URI) {
			return nil, fmt.Errorf("%s is not below this folder, so it has no path in the project", f.URI)
		}
		texts[norm.NFC.String(f.URI)] = text.PlainLineEnds(f.Text)
	}
	return texts, nil
}

func (m *Mirror) toPush(name, content string, here, prune bool, o *Outcome) *apiv1.FileChange {
	theirs := m.stored[name]
	own := ""
	change := &apiv1.FileChange{Path: name, BaseRevision: theirs.GetNumber(), Change: &apiv1.FileChange_Delete{Delete: true}}
	if here {
		own = text.Hash(content)
		change.Change = &apiv1.FileChange_Text{Text: content}
	}
	common, known := m.common[name]
	switch {
	case own == theirs.GetHash():
		m.common[name] = own
		// An edit from the web app that no pull has brought here has come through git, so a push from elsewhere may replace it.
		if !theirs.GetPushed() && (here && !known || common != own) {
			return change
		}
	case !here && common == "":
		// It has never been here.
		if prune && (theirs.GetPushed() || m.Force) {
			return change
		}
	// A fresh checkout remembers nothing, and may replace what came from another.
	case m.Force, theirs == nil, known && common == theirs.GetHash(), !known && theirs.GetPushed():
		return change
	case known && common == own:
		o.Notes = append(o.Notes, name+" has changed in the project; 'stepmesh pull' fetches that")
	default:
		o.Conflicts = append(o.Conflicts, conflict(name, theirs))
	}
	return nil
}

// Pull writes what has changed in the project.
func (m *Mirror) Pull(ctx context.Context) (o Outcome, err error) {
	if err := m.open(ctx); err != nil {
		return o, err
	}
	var wanted []*apiv1.Revision
	for _, name := range slices.Sorted(maps.Keys(m.stored)) {
		if !within(name, m.Paths) {
			continue
		}
		take, err := m.toPull(name, &o)
		if err != nil {
			return o, err
		}
		if take {
			wanted = append(wanted, m.stored[name])
		}
	}
	if o.Conflicts != nil {
		return o, nil
	}
	o.Done, err = m.fetchAll(ctx, wanted)
	// What was written before a failure must be remembered too.
	rememberErr := m.remember()
	return o, errors.Join(err, rememberErr)
}

// fetchAll says what it has done, up to the first failure.
func (m *Mirror) fetchAll(ctx context.Context, wanted []*apiv1.Revision) ([]string, error) {
	var lines []string
	for _, r := range wanted {
		if err := m.fetch(ctx, r); err != nil {
			return lines, err
		}
		m.common[r.GetPath()] = r.GetHash()
		lines = append(lines, done("wrote", r))
	}
	return lines, nil
}

// done says what has become of a file.
func done(verb string, r *apiv1.Revision) string {
	if r.GetDeleted() {
		verb = "deleted"
	}
	return verb + " " + r.GetPath()
}

func (m *Mirror) toPull(name string, o *Outcome) (bool, error) {
	if !filepath.IsLocal(name) {
		return false, fmt.Errorf("the project has a file %q, which is not below this folder", name)
	}
	content, err := text.ReadFile(name)
	theirs := m.stored[name]
	own := text.Hash(text.PlainLineEnds(content))
	if errors.Is(err, os.ErrNotExist) {
		own = ""
	} else if err != nil {
		return false, err
	}
	switch common := m.common[name]; {
	case own == theirs.GetHash():
		m.common[name] = own
	case m.Force, own == common:
		return true, nil
	case common == theirs.GetHash():
		o.Notes = append(o.Notes, name+" has changed here; 'stepmesh push' stores that")
	default:
		o.Conflicts = append(o.Conflicts, conflict(name, theirs))
	}
	return false, nil
}

func (m *Mirror) fetch(ctx context.Context, r *apiv1.Revision) error {
	if r.GetDeleted() {
		return os.Remove(r.GetPath())
	}
	file, err := m.Server.GetFile(ctx, &apiv1.GetFileRequest{Project: m.Project, Path: r.GetPath(), Revision: r.GetNumber()})
	if err != nil {
		return err
	}
	return report.WriteFile(r.GetPath(), 0o666, func(w io.Writer) error {
		_, err := io.WriteString(w, file.GetText())
		return err
	})
}
