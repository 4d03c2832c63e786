package web

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/engine/view"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/composite"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/revise"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

func filePages(s *site) pages {
	return pages{
		"/projects/{project}":                   s.inProject("files", s.files),
		"/projects/{project}/files/{path...}":   s.inProject("files", s.files),
		"/projects/{project}/deleted":           s.inProject("files", s.deleted),
		"/projects/{project}/history/{path...}": s.inProject("files", s.history),
	}
}

// entry is a file or a folder. A folder has the latest revision inside it.
type entry struct {
	*apiv1.Revision
	Name, Path string
	Folder     bool
	Files      int
}

func (s *site) listFiles(v *visit, deleted bool) []*apiv1.Revision {
	return askAll(v, s.api.Files.ListFiles, &apiv1.ListFilesRequest{Project: v.Project, Deleted: deleted}).GetFiles()
}

func isFolder(path string) bool { return path == "" || strings.HasSuffix(path, "/") }

// children returns what is directly in a folder, its folders first.
func children(files []*apiv1.Revision, folder string) []*entry {
	var folders, plain []*entry
	for _, file := range files {
		rest, inside := strings.CutPrefix(file.GetPath(), folder)
		name, _, deeper := strings.Cut(rest, "/")
		if !inside || rest == "" {
			continue
		}
		if !deeper {
			plain = append(plain, &entry{Revision: file, Name: name, Path: file.GetPath()})
			continue
		}
		if last := view.Last(folders); last == nil || last.Name != name {
			folders = append(folders, &entry{Revision: file, Name: name, Path: folder + name + "/", Folder: true})
		}
		last := view.Last(folders)
		if file.GetTime().AsTime().After(last.GetTime().AsTime()) {
			last.Revision = file
		}
		if !isFolder(rest) {
			last.Files++
		}
	}
	return append(folders, plain...)
}

// above returns the folders on the way to a path.
func above(path string) (folders []entry) {
	names := strings.Split(strings.TrimSuffix(path, "/"), "/")
	for i, name := range names[:len(names)-1] {
		folders = append(folders, entry{Name: name, Path: strings.Join(names[:i+1], "/") + "/"})
	}
	return folders
}

func (s *site) files(v *visit) error {
	folder := v.r.PathValue("path")
	if !isFolder(folder) {
		return s.editor(v, folder)
	}
	files := s.listFiles(v, false)
	if folder != "" && !slices.ContainsFunc(files, func(f *apiv1.Revision) bool { return strings.HasPrefix(f.GetPath(), folder) }) {
		return errNoPage
	}
	v.Script = "files"
	d := data{"Path": folder, "Above": above(folder), "Entries": children(files, folder), "Extensions": selection.SourceExtensions}
	if folder == "" {
		definitions := s.describeDefinitions(v)
		d["Definitions"] = definitions[:min(len(definitions), 3)]
	}
	return v.show("files", cmp.Or(strings.TrimSuffix(folder, "/"), "Files"), d)
}

func (s *site) deleted(v *visit) error {
	return v.show("deleted", "Deleted files", data{"Files": slices.DeleteFunc(s.listFiles(v, true), func(f *apiv1.Revision) bool { return isFolder(f.GetPath()) })})
}

// editor opens a deleted file too, as somebody may have a draft of it.
func (s *site) editor(v *visit, name string) error {
	latest := cmp.Or(ask(v, s.api.Files.ListRevisions, &apiv1.ListRevisionsRequest{Project: v.Project, Path: name, PageSize: 1}).GetRevisions()...)
	if latest == nil {
		return errNoPage
	}
	if selection.IsDiagram(name) {
		return s.diagram(v, latest)
	}
	v.Script = "editor/main"
	return v.show("editor", path.Base(name), data{
		"Path": latest.GetPath(), "Above": above(name), "Revision": latest, "File": s.revision(v, name, latest.GetNumber()), "Environments": s.environments(v),
		"Model": selection.IsModel(name), "Keeps": strings.EqualFold(path.Ext(name), ".cdt"), "Steps": composite.IsFile(name),
	})
}

func (s *site) revision(v *visit, name string, number uint32) *apiv1.GetFileResponse {
	if number == 0 {
		return nil
	}
	return ask(v, s.api.Files.GetFile, &apiv1.GetFileRequest{Project: v.Project, Path: name, Revision: number})
}

// history compares a revision with the one before it, or with the latest.
func (s *site) history(v *visit) error {
	name := v.r.PathValue("path")
	latest := cmp.Or(ask(v, s.api.Files.ListRevisions, &apiv1.ListRevisionsRequest{Project: v.Project, Path: name, PageSize: 1}).GetRevisions()...)
	if latest == nil {
		return errNoPage
	}
	revisions := ask(v, s.api.Files.ListRevisions, &apiv1.ListRevisionsRequest{Project: v.Project, Path: name, PageSize: runsOnAPage, PageToken: v.Query("page")})
	number := cmp.Or(uint32(whole(v.Query("revision"))), cmp.Or(revisions.GetRevisions()...).GetNumber())
	chosen := s.revision(v, name, number)
	before := s.revision(v, name, number-1)
	after := chosen
	if v.Query("against") == "latest" {
		before = chosen
		after = s.revision(v, name, latest.GetNumber())
	}
	stretches, err := revise.Compare(before.GetText(), after.GetText())
	v.note(err)
	return v.show("history", "History of "+path.Base(name), data{
		"Path": name, "Above": above(name), "Revisions": revisions, "Latest": latest, "Chosen": chosen, "Stretches": stretches,
		"Restore": &apiv1.ChangeFilesRequest{Project: v.Project, Changes: []*apiv1.FileChange{
			{Path: name, BaseRevision: latest.GetNumber(), Change: &apiv1.FileChange_Text{Text: chosen.GetText()}},
		}},
	})
}
