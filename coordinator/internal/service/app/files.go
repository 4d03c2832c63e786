package app

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/selection"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/revise"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/record"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

const maxPath = 255

// deviceName finds the names that Windows keeps for itself.
var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// cleanPath returns a path as it is stored. It refuses one that a pull could not write, or would write elsewhere.
func cleanPath(path string) (string, error) {
	path = norm.NFC.String(path)
	inner, folder := strings.CutSuffix(path, "/")
	names := strings.Split(inner, "/")
	for i, name := range names {
		if name == "" || strings.Trim(name, " .") != name || strings.ContainsAny(name, `\:*?"<>|`) || strings.ContainsFunc(name, unicode.IsControl) ||
			deviceName.MatchString(name) || len(path) > maxPath {
			return "", invalid(`%.300q cannot be a path: use up to %d bytes, with / between folders, no \ : * ? " < > |, and no name that starts or ends with a dot or a space`, path, maxPath)
		}
		if (folder || i < len(names)-1) && selection.HoldsScenarios(name) {
			return "", invalid("%q would be taken for a file; give the folder another name", name)
		}
	}
	if !folder && !selection.HoldsScenarios(path) {
		return "", invalid("%q is not a file of scenarios; its name must end in %s", path, strings.Join(selection.Extensions, ", "))
	}
	return path, nil
}

// ListFiles lists the latest revision of each file.
func (s *Server) ListFiles(ctx context.Context, r *apiv1.ListFilesRequest) (*apiv1.ListFilesResponse, error) {
	if _, err := s.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	files, next, err := page(r, func(after string, n int) ([]*apiv1.Revision, error) {
		return s.store.Files(ctx, r.GetProject(), r.GetDeleted(), after, n)
	}, (*apiv1.Revision).GetPath)
	return &apiv1.ListFilesResponse{Files: files, NextPageToken: next}, err
}

// GetFile returns one revision of a file.
func (s *Server) GetFile(ctx context.Context, r *apiv1.GetFileRequest) (*apiv1.GetFileResponse, error) {
	if _, err := s.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	return s.file(ctx, r.GetProject(), r.GetPath(), r.GetRevision())
}

func (s *Server) file(ctx context.Context, project, path string, number uint32) (*apiv1.GetFileResponse, error) {
	found, err := s.store.Revisions(ctx, project, norm.NFC.String(path), number, 1)
	if err == nil && (found == nil || number == 0 && found[0].GetDeleted() || number != 0 && found[0].GetNumber() != number) {
		err = about(record.ErrNotFound, "file", path)
	}
	if err != nil {
		return nil, err
	}
	content, err := s.store.Text(ctx, found[0])
	return &apiv1.GetFileResponse{Revision: found[0], Text: content}, err
}

// MergeFile takes a file that is new on both sides to have been empty before.
func (s *Server) MergeFile(ctx context.Context, r *apiv1.MergeFileRequest) (*apiv1.MergeFileResponse, error) {
	if _, err := s.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	latest, err := s.store.Revisions(ctx, r.GetProject(), norm.NFC.String(r.GetPath()), 0, 1)
	if err != nil || latest == nil || latest[0].GetDeleted() {
		return &apiv1.MergeFileResponse{Revision: cmp.Or(latest...), Text: r.GetText()}, err
	}
	var base *apiv1.GetFileResponse
	theirs, err := s.store.Text(ctx, latest[0])
	if err == nil && r.GetBaseRevision() != 0 {
		base, err = s.file(ctx, r.GetProject(), r.GetPath(), r.GetBaseRevision())
	}
	if err != nil {
		return nil, err
	}
	merged, conflicts := revise.Merge(base.GetText(), text.PlainLineEnds(r.GetText()), theirs, "yours", latest[0].GetAuthor())
	return &apiv1.MergeFileResponse{Revision: latest[0], Text: merged, Conflicts: uint32(conflicts)}, nil
}

// ListRevisions lists those of one path.
func (s *Server) ListRevisions(ctx context.Context, r *apiv1.ListRevisionsRequest) (*apiv1.ListRevisionsResponse, error) {
	if _, err := s.allow(ctx, r.GetProject(), viewer); err != nil {
		return nil, err
	}
	revisions, next, err := page(r, func(upTo uint32, n int) ([]*apiv1.Revision, error) {
		return s.store.Revisions(ctx, r.GetProject(), norm.NFC.String(r.GetPath()), upTo, n)
	}, func(r *apiv1.Revision) uint32 { return r.GetNumber() - 1 })
	return &apiv1.ListRevisionsResponse{Revisions: revisions, NextPageToken: next}, err
}

// ChangeFiles stores a file with faults in it too, as it is somebody's work.
func (s *Server) ChangeFiles(ctx context.Context, r *apiv1.ChangeFilesRequest) (*apiv1.ChangeFilesResponse, error) {
	caller, err := s.allow(ctx, r.GetProject(), member)
	if err != nil {
		return nil, err
	}
	if len(r.GetChanges()) > 2*record.MaxFiles {
		return nil, invalid("one request may have %d changes", 2*record.MaxFiles)
	}
	for _, change := range r.GetChanges() {
		if err := cleanChange(change); err != nil {
			return nil, blame(err)
		}
	}
	revisions, err := s.store.ChangeFiles(r, caller.GetName())
	if err == nil && slices.ContainsFunc(r.GetChanges(), func(c *apiv1.FileChange) bool { return c.GetMoveTo() != "" }) {
		err = s.followMoves(ctx, r, caller.GetName())
	}
	return &apiv1.ChangeFilesResponse{Revisions: revisions}, err
}

// cleanChange turns data into text, with plain line ends.
func cleanChange(change *apiv1.FileChange) (err error) {
	change.Path, err = cleanPath(change.GetPath())
	if err != nil {
		return err
	}
	folder := strings.HasSuffix(change.GetPath(), "/")
	switch c := change.GetChange().(type) {
	case *apiv1.FileChange_Text, *apiv1.FileChange_Data:
		content, err := text.Decode(change.GetPath(), append(change.GetData(), change.GetText()...))
		change.Change = (&apiv1.FileChange_Text{Text: text.PlainLineEnds(content)})
		if folder && content != "" {
			return errors.New("a folder has no text")
		}
		return err
	case *apiv1.FileChange_MoveTo:
		c.MoveTo, err = cleanPath(c.MoveTo)
		if err == nil && strings.HasSuffix(c.MoveTo, "/") != folder {
			return errors.New("a file cannot become a folder, nor a folder a file")
		}
		return err
	}
	if !change.GetDelete() {
		return about(errors.New("a change has text, data, delete or move_to"), "file", change.GetPath())
	}
	return nil
}
