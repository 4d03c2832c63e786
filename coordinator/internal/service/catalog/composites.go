package catalog

import (
	"context"

	"golang.org/x/text/unicode/norm"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/extract"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	"github.com/stepmesh/stepmesh/coordinator/internal/store/database"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// ExtractSteps works out both files' new texts.
func (s *Service) ExtractSteps(ctx context.Context, r *apiv1.ExtractStepsRequest) (*apiv1.ExtractStepsResponse, error) {
	if _, err := s.Guard.Project(ctx, r.GetProject(), access.Member); err != nil {
		return nil, err
	}
	c, err := s.Environments.Catalog(ctx, r.GetEnvironment(), nil)
	if err != nil {
		return nil, err
	}
	release, err := s.Heavy.Take(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	from := norm.NFC.String(r.GetFile().GetPath())
	into := norm.NFC.String(r.GetStepsPath())
	// The number is read before the text, so a save in between makes the change stale, and is never overwritten.
	latest, err := s.Chooser.Files.Revisions(ctx, r.GetProject(), into, 0, 1)
	if err != nil {
		return nil, err
	}
	all, err := s.Chooser.Read(ctx, r.GetProject(), &apiv1.Selection{Paths: []string{"."}, Files: []*apiv1.File{{Path: from, Text: r.GetFile().GetText()}}})
	if err != nil {
		return nil, err
	}
	result, err := extract.Steps(c, extract.Request{
		Files: all.Files, Mappings: all.Filter.Mappings, From: from, First: int(r.GetFirstLine()), Last: int(r.GetLastLine()),
		Sentence: r.GetSentence(), Names: r.GetNames(), Into: into,
	})
	if err != nil {
		return nil, refusal.Blame(err)
	}
	response := &apiv1.ExtractStepsResponse{Text: result.From, Line: uint32(result.Line), Definition: result.Definition}
	for _, p := range result.Parameters {
		response.Parameters = append(response.Parameters, &apiv1.ExtractStepsResponse_Parameter{Name: p.Name, Value: p.Value})
	}
	if into == from {
		return response, nil
	}
	response.StepsChange = &apiv1.FileChange{Path: into, Change: &apiv1.FileChange_Text{Text: result.Into}}
	if len(latest) > 0 {
		response.StepsChange.BaseRevision = latest[0].Number
	}
	return response, nil
}

// GetPublishedSteps takes the file from the newest manifest that has the pattern.
func (s *Service) GetPublishedSteps(ctx context.Context, r *apiv1.GetPublishedStepsRequest) (*apiv1.GetPublishedStepsResponse, error) {
	if _, err := access.SignedIn(ctx); err != nil {
		return nil, err
	}
	c, err := s.Environments.Catalog(ctx, r.GetEnvironment(), nil)
	if err != nil {
		return nil, err
	}
	for _, e := range c.Entries() {
		if e.Composite == nil || e.Team() != r.GetTeam() || e.GetSource() != r.GetPattern() {
			continue
		}
		for _, file := range e.Manifest.GetStepsFiles() {
			if file.GetFile() == e.Composite.URI {
				return &apiv1.GetPublishedStepsResponse{Path: file.GetFile(), Text: text.PlainLineEnds(file.GetText()), Line: e.Composite.Line}, nil
			}
		}
	}
	return nil, refusal.About(database.ErrNotFound, "composite step", text.Clip(r.GetPattern(), 200))
}
