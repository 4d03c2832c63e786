package environments

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/stepmesh/stepmesh/coordinator/internal/execution/dispatch"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/services"
)

// standing is the one copy that all runs of an environment share. It is connected on first use, and stays so.
type standing struct {
	launcher *Launcher
	site     Site

	mu   sync.Mutex
	copy *Copy
	// limited holds the meshes of the runs that have only some teams.
	limited map[string]*dispatch.Mesh
}

const maxLimitedMeshes = 100

func sharedName(environment string) string { return "serve-" + environment }

// mesh returns the copy, and a mesh of all its teams or only some. The connections last until ctx ends.
func (s *standing) mesh(ctx context.Context, only []string) (*Copy, *dispatch.Mesh, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.copy == nil {
		c := &Copy{memory: s.launcher.Memory}
		if err := s.start(ctx, c); err != nil {
			c.close()
			return nil, nil, outOfReach(s.site.Environment, err)
		}
		s.copy = c
	}
	if only == nil {
		return s.copy, s.copy.mesh, nil
	}
	key := strings.Join(only, " ")
	if s.limited[key] == nil {
		if s.limited == nil || len(s.limited) >= maxLimitedMeshes {
			s.limited = map[string]*dispatch.Mesh{}
		}
		s.limited[key] = s.copy.mesh.Only(only)
	}
	return s.copy, s.limited[key], nil
}

// start keeps the services that have outlived an earlier coordinator, if the configuration is the same.
func (s *standing) start(ctx context.Context, c *Copy) error {
	if err := c.connect(ctx, s.site); err != nil {
		return err
	}
	if s.site.Services == nil {
		return nil
	}
	dir := s.launcher.folder(sharedName(s.site.Environment))
	if err := c.holdServices(ctx, dir); err != nil {
		return err
	}
	sameKey := func(a, b services.Spec) bool { return a.Key == b.Key }
	if slices.EqualFunc(c.services.Specs(), s.site.Services, sameKey) {
		if err := c.services.Start(ctx); err != nil {
			return err
		}
		return c.reachServices(ctx)
	}
	if err := c.services.Stop(); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	c.services = nil
	p := &provider{copy: c, all: true, dir: dir, notify: Logged}
	return p.provide(ctx)
}

// connected returns nil until the environment has been used.
func (s *standing) connected() *Copy {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.copy
}
