package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// readManifest returns nil for a service that has no file of its steps yet.
func readManifest(spec services.Spec) (*registry.Manifest, error) {
	source, err := text.ReadFile(spec.Manifest)
	if spec.Manifest == "" || errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	m := &stepv1.Manifest{}
	err = cmp.Or(err, protojson.Unmarshal([]byte(source), m))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; delete it, and 'stepmesh manifests' writes it again", spec.Manifest, err)
	}
	return registry.NewManifest(m)
}

// lasting returns what is needed to find a step's owner. So a file of it changes only when a team's sentences do.
func lasting(m *registry.Manifest) *stepv1.Manifest {
	out := &stepv1.Manifest{Team: m.GetTeam()}
	for _, p := range m.GetPatterns() {
		out.Patterns = append(out.Patterns, &stepv1.Pattern{Id: p.GetId(), Kind: p.GetKind(), Source: p.GetSource(), KeywordType: p.GetKeywordType(), YieldsTo: p.GetYieldsTo()})
	}
	for _, t := range m.GetParameterTypes() {
		out.ParameterTypes = append(out.ParameterTypes, &stepv1.ParameterType{Name: t.GetName(), RegularExpressions: t.GetRegularExpressions()})
	}
	return out
}

// compareManifests warns of a file that is not what its service has served. A mock may well have other steps.
func (t *teams) compareManifests(byKey map[string]*registry.Manifest) {
	for _, spec := range t.services.Specs() {
		if filed, _ := readManifest(spec); filed != nil && spec.Way == "" && byKey[spec.Key] != nil && !proto.Equal(filed.Manifest, lasting(byKey[spec.Key])) {
			slog.Warn(fmt.Sprintf("the steps of %s have changed; 'stepmesh manifests' updates %s", spec.Name, spec.Manifest))
		}
	}
}

// Manifests starts the services that have a file for their steps, and returns what belongs in each file.
func (s Survey) Manifests(ctx context.Context) (map[string]*stepv1.Manifest, error) {
	files := map[string]string{}
	byFile := map[string]*stepv1.Manifest{}
	s.Site.Services = slices.Clone(s.Site.Services)
	for i, spec := range s.Site.Services {
		s.Site.Services[i].Manifest = ""
		if spec.Manifest != "" {
			files[spec.Name] = spec.Manifest
		}
	}
	if len(files) == 0 {
		return nil, errors.New("no service of the configuration names a manifest file")
	}
	return byFile, s.look(ctx, &provider{all: true}, func(t *teams) error {
		for name, file := range files {
			if m := t.own.Seen()[t.reach.Teams[name]]; m != nil {
				byFile[file] = lasting(m)
			}
		}
		return nil
	})
}
