// Package files is the API's FileService: a project's files, with every revision of each.
package files

import (
	"context"

	"golang.org/x/text/unicode/norm"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/convert"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/paging"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/revise"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/projects"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// Service answers the calls of FileService.
type Service struct {
	Guard *access.Guard
	Files *projects.Files
	// Definitions are kept at the files that are moved.
	Definitions *projects.Definitions
}

// ListFiles lists the latest revision of each file.
func (s *Service) ListFiles(ctx context.Context, r *apiv1.ListFilesRequest) (*apiv1.ListFilesResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	list := func(after string, n int) ([]projects.Revision, error) {
		return s.Files.List(ctx, r.GetProject(), r.GetDeleted(), after, n)
	}
	found, next, err := paging.ByKey(r, list, func(r projects.Revision) string { return r.Path })
	if err != nil {
		return nil, err
	}
	return &apiv1.ListFilesResponse{Files: convert.Each(found, convert.Revision), NextPageToken: next}, nil
}

// GetFile returns one revision of a file.
func (s *Service) GetFile(ctx context.Context, r *apiv1.GetFileRequest) (*apiv1.GetFileResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	return s.file(ctx, r.GetProject(), r.GetPath(), r.GetRevision())
}

// file takes the number 0 for the latest revision of a file that has not been deleted.
func (s *Service) file(ctx context.Context, project, path string, number uint32) (*apiv1.GetFileResponse, error) {
	found, err := s.Files.Revisions(ctx, project, norm.NFC.String(path), number, 1)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 || number == 0 && found[0].Deleted || number != 0 && found[0].Number != number {
		return nil, refusal.About(database.ErrNotFound, "file", path)
	}
	content, err := s.Files.Text(ctx, found[0].Hash)
	if err != nil {
		return nil, err
	}
	return &apiv1.GetFileResponse{Revision: convert.Revision(found[0]), Text: content}, nil
}

// MergeFile takes a file that is new on both sides to have been empty before.
func (s *Service) MergeFile(ctx context.Context, r *apiv1.MergeFileRequest) (*apiv1.MergeFileResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	found, err := s.Files.Revisions(ctx, r.GetProject(), norm.NFC.String(r.GetPath()), 0, 1)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return &apiv1.MergeFileResponse{Text: r.GetText()}, nil
	}
	latest := found[0]
	if latest.Deleted {
		return &apiv1.MergeFileResponse{Revision: convert.Revision(latest), Text: r.GetText()}, nil
	}
	theirs, err := s.Files.Text(ctx, latest.Hash)
	if err != nil {
		return nil, err
	}
	var base *apiv1.GetFileResponse
	if r.GetBaseRevision() != 0 {
		base, err = s.file(ctx, r.GetProject(), r.GetPath(), r.GetBaseRevision())
		if err != nil {
			return nil, err
		}
	}
	merged, conflicts := revise.Merge(base.GetText(), text.PlainLineEnds(r.GetText()), theirs, "yours", latest.Author)
	return &apiv1.MergeFileResponse{Revision: convert.Revision(latest), Text: merged, Conflicts: uint32(conflicts)}, nil
}

// ListRevisions lists those of one path.
func (s *Service) ListRevisions(ctx context.Context, r *apiv1.ListRevisionsRequest) (*apiv1.ListRevisionsResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Viewer); err != nil {
		return nil, err
	}
	list := func(upTo uint32, n int) ([]projects.Revision, error) {
		return s.Files.Revisions(ctx, r.GetProject(), norm.NFC.String(r.GetPath()), upTo, n)
	}
	found, next, err := paging.ByKey(r, list, func(r projects.Revision) uint32 { return r.Number - 1 })
	if err != nil {
		return nil, err
	}
	return &apiv1.ListRevisionsResponse{Revisions: convert.Each(found, convert.Revision), NextPageToken: next}, nil
}

// ChangeFiles stores a file with faults in it too, as it is somebody's work.
func (s *Service) ChangeFiles(ctx context.Context, r *apiv1.ChangeFilesRequest) (*apiv1.ChangeFilesResponse, error) {
	caller, err := s.Guard.Project(ctx, r.GetProject(), access.Member)
	if err != nil {
		return nil, err
	}
	if len(r.GetChanges()) > 2*projects.MaxFiles {
		return nil, refusal.Invalid("one request may have %d changes", 2*projects.MaxFiles)
	}
	var changes []projects.FileChange
	for _, sent := range r.GetChanges() {
		change, err := cleanChange(sent)
		if err != nil {
			return nil, refusal.Blame(err)
		}
		changes = append(changes, change)
	}
	revisions, err := s.Files.Change(r.GetProject(), changes, r.GetPushed(), caller.GetName())
	if err != nil {
		return nil, err
	}
	if err := s.followMoves(ctx, r.GetProject(), changes, caller.GetName()); err != nil {
		return nil, err
	}
	return &apiv1.ChangeFilesResponse{Revisions: convert.Each(revisions, convert.Revision)}, nil
}
