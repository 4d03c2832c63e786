package environments

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// readManifest returns nil for a service that has no file of its steps yet.
func readManifest(spec services.Spec) (*registry.Manifest, error) {
	if spec.Manifest == "" {
		return nil, nil
	}
	m, err := decodeManifest(spec.Manifest)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; delete it, and 'stepmesh manifests' writes it again", spec.Manifest, err)
	}
	return registry.NewManifest(m)
}

func decodeManifest(path string) (*stepv1.Manifest, error) {
	source, err := text.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m := &stepv1.Manifest{}
	if err := protojson.Unmarshal([]byte(source), m); err != nil {
		return nil, err
	}
	return m, nil
}

// forFile returns what is needed to find a step's owner. So a file of it changes only when a team's sentences do.
func forFile(m *registry.Manifest) *stepv1.Manifest {
	out := &stepv1.Manifest{Team: m.GetTeam(), StepsFiles: m.GetStepsFiles()}
	out.PlainNumbers = m.GetPlainNumbers() && catalog.TakesFractions(m.Manifest)
	for _, p := range m.GetPatterns() {
		out.Patterns = append(out.Patterns, &stepv1.Pattern{
			Id: p.GetId(), Kind: p.GetKind(), Source: p.GetSource(), KeywordType: p.GetKeywordType(), YieldsTo: p.GetYieldsTo(), Shared: p.GetShared(),
		})
	}
	for _, t := range m.GetParameterTypes() {
		out.ParameterTypes = append(out.ParameterTypes, &stepv1.ParameterType{Name: t.GetName(), RegularExpressions: t.GetRegularExpressions()})
	}
	return out
}

// ManifestFile returns what belongs in the manifest file of a service that has been started, or nil if it serves no steps.
func (c *Copy) ManifestFile(service string) *stepv1.Manifest {
	m := c.own.Seen()[c.reach.Teams[service]]
	if m == nil {
		return nil
	}
	return forFile(m)
}

// warnOfStaleManifests warns of a file that is not what its service has served. A mock may well have other steps.
func warnOfStaleManifests(specs []services.Spec, servedByKey map[string]*registry.Manifest) {
	for _, spec := range specs {
		filed, _ := readManifest(spec)
		served := servedByKey[spec.Key]
		if filed == nil || served == nil || spec.Way != "" {
			continue
		}
		if !proto.Equal(filed.Manifest, forFile(served)) {
			slog.Warn(fmt.Sprintf("the steps of %s have changed; 'stepmesh manifests' updates %s", spec.Name, spec.Manifest))
		}
	}
}
