package services

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Copy is a set that has not been taken down.
type Copy struct {
	About
	Name, Dir string
	// Held says that a running command or coordinator is using it. If Alive is false, only a stop command is left to run.
	Held, Alive bool
	Reach       Reach
}

// List returns the copies in a folder of sets, and the folders of those that are down, oldest first.
func List(root string) (copies []Copy, down []string) {
	entries, _ := os.ReadDir(root)
	changed := map[string]time.Time{}
	for _, entry := range entries {
		s := &Set{dir: filepath.Join(root, entry.Name())}
		s.specs, _ = readSpecs(s.dir)
		some := func(test func(dir string) bool) bool {
			return slices.ContainsFunc(s.specs, func(spec Spec) bool { return test(s.of(spec.Name)) })
		}
		c := Copy{Name: entry.Name(), Dir: s.dir, Held: held(filepath.Join(s.dir, ownerLock)), Alive: s.Alive()}
		c.About, _ = read[About](s.dir, aboutFile)
		c.Reach, _ = s.Reach()
		if c.Alive || some(func(dir string) bool { return exists(dir, owedFile) }) {
			copies = append(copies, c)
		} else if info, err := entry.Info(); err == nil && !c.Held {
			down = append(down, s.dir)
			changed[s.dir] = info.ModTime()
		}
	}
	slices.SortFunc(down, func(a, b string) int { return changed[a].Compare(changed[b]) })
	return copies, down
}

// Remove takes a copy down, unless it is in use.
func (c Copy) Remove(ctx context.Context) error {
	s, err := Hold(ctx, c.Dir)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Name, err)
	}
	return s.Stop()
}

// Flags returns those with which a command uses the copy. It takes the services' spans too, unless the copy's holder does.
func (c Copy) Flags() string {
	if c.SpansTo == "" || c.Held {
		return c.Reach.Flags()
	}
	return c.Reach.Flags() + " --otlp-listen " + c.SpansTo
}
