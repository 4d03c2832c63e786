package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/front/wiring"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/access"
)

func (s *settings) serverFlag() {
	s.text(&s.Server, "server", "the `URL` of a shared coordinator (default $STEPMESH_SERVER)")
}

func (s *settings) serverFlags() {
	s.serverFlag()
	s.text(&s.Project, "project", "the `name` of a project there (default $STEPMESH_PROJECT)")
}

func (s *settings) serverURL() (string, error) {
	if s.Server == "" {
		return "", errors.New("this needs a shared coordinator; give --server")
	}
	return api.CleanURL(string(s.Server))
}

// localFlags holds the flags that say where a coordinator's own things are.
var localFlags = []string{"team", "consul", "no-services", "use", "environments", "keep", "data", "database", "nats", "sweep", "lease"}

func (s *settings) client(c *console) (*api.Services, error) {
	if i := slices.IndexFunc(localFlags, s.flags.Changed); i >= 0 {
		return nil, fmt.Errorf(`--%s is not for a shared coordinator, which has its own teams and record; to do without %s, pass --server ""`, localFlags[i], s.Server)
	}
	url, err := s.serverURL()
	if err != nil {
		return nil, err
	}
	return clientOf(url, c)
}

func clientOf(url string, c *console) (*api.Services, error) {
	token := cmp.Or(strings.TrimSpace(os.Getenv("STEPMESH_TOKEN")), keptToken(url))
	if token == "" {
		return nil, fmt.Errorf("there is no token for %s; run 'stepmesh login --server %[1]s', or set STEPMESH_TOKEN", url)
	}
	return api.Dial(url, token, c.note), nil
}

func (s *settings) project() (string, error) {
	if s.Project == "" {
		return "", errors.New("name the project on the coordinator with --project")
	}
	return string(s.Project), nil
}

// environment leaves the choice to the coordinator unless somebody has made it.
func (s *settings) environment() string {
	if s.EnvNamed || s.flags.Changed("env") {
		return string(s.Env)
	}
	return ""
}

type runE = func(*cobra.Command, []string) error

// remotely makes a command of a function that calls a shared coordinator.
func remotely(s *settings, c *console, do func(ctx context.Context, server *api.Services, args []string) error) runE {
	return func(command *cobra.Command, args []string) error {
		if err := s.load(); err != nil {
			return err
		}
		server, err := s.client(c)
		if err != nil {
			return err
		}
		return do(command.Context(), server, args)
	}
}

// reading makes a command of a function that works on stored runs, wherever they are.
func reading(s *settings, c *console, do func(ctx context.Context, from *api.Services, args []string) error) runE {
	return func(command *cobra.Command, args []string) error {
		if err := s.load(); err != nil {
			return err
		}
		if s.Server != "" {
			server, err := s.client(c)
			if err != nil {
				return err
			}
			return do(command.Context(), server, args)
		}
		here, err := s.openToRead(command.Context())
		if err != nil {
			return err
		}
		defer here.Close()
		return do(access.Direct(command.Context()), here.API, args)
	}
}

// openToRead forgets the configuration's project, which is one of a shared coordinator. The runs made here have none.
func (s *settings) openToRead(ctx context.Context) (*wiring.Coordinator, error) {
	if !s.flags.Changed("project") {
		s.Project = ""
	}
	return s.openExisting(ctx)
}

func (s *settings) openExisting(ctx context.Context) (*wiring.Coordinator, error) {
	if !wiring.RecordOf(s.Settings).Exists() {
		return nil, fmt.Errorf("%s holds no record; run this where the run was started, or give --data", s.Data)
	}
	return wiring.Open(ctx, s.Settings)
}

func runNumber(arg string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimPrefix(arg, "#"), 10, 64)
	if err != nil || id < 1 {
		return 0, fmt.Errorf("%q is not the number of a run; 'stepmesh runs' lists them", arg)
	}
	return id, nil
}
