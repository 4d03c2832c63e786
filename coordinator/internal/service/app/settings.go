package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"connectrpc.com/connect"
	"github.com/thlib/go-timezone-local/tzlocal"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/mask"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// NewRequest checks the settings of a run, and takes those that are left out from the configuration.
func NewRequest(s *apiv1.Settings, c config.Settings) (Request, error) {
	if err := overlay(&c, s); err != nil {
		return Request{}, blame(err)
	}
	run := &recordv1.Run{
		Environment: string(c.Env), OnlyTeams: s.GetOnlyTeams(), Parallel: uint32(c.Parallel), Retry: uint32(c.Retry), FailFast: c.FailFast,
		TeamWait: durationpb.New(time.Duration(c.TeamWait)), Labels: s.GetLabels(), Parameters: map[string]*stepv1.Parameter{}, Launch: &recordv1.Launch{Keep: durationpb.New(time.Duration(c.Keep))},
	}
	if c.StepTimeout > 0 {
		run.StepTimeout = durationpb.New(time.Duration(c.StepTimeout))
	}
	var err error
	run.TimeZone, err = zoneName(string(c.TimeZone))
	return Request{Run: run, MaxWait: time.Duration(c.MaxWait)}, blame(errors.Join(err, CheckLabels(s.GetLabels()), setLoad(run, s, c), setParameters(run, s.GetParameters(), c)))
}

const maxOnlyTeams = 1000

func overlay(c *config.Settings, s *apiv1.Settings) error {
	c.Env = cmp.Or(config.Text(s.GetEnvironment()), c.Env)
	c.TimeZone = cmp.Or(config.Text(s.GetTimeZone()), c.TimeZone)
	c.Parallel = cmp.Or(config.Number(s.GetParallel()), c.Parallel)
	if s != nil && s.Retry != nil {
		c.Retry = config.Number(s.GetRetry())
	}
	if s != nil && s.FailFast != nil {
		c.FailFast = s.GetFailFast()
	}
	for field, d := range map[*config.Duration]*durationpb.Duration{&c.StepTimeout: s.GetStepTimeout(), &c.TeamWait: s.GetTeamWait(), &c.MaxWait: s.GetMaxWait()} {
		if d.AsDuration() < 0 || d.AsDuration() > 10*wait.Max {
			return errors.New("a timeout or wait is from 0 to 10 years")
		}
		if d != nil {
			*field = config.Duration(d.AsDuration())
		}
	}
	if len(s.GetOnlyTeams()) > maxOnlyTeams {
		return fmt.Errorf("only-teams may name %d teams", maxOnlyTeams)
	}
	return c.Check()
}

// zoneName gives this machine's zone by name too, so that a coordinator elsewhere keeps the same clock.
func zoneName(name string) (string, error) {
	if name == "" || strings.EqualFold(name, "local") {
		name, _ = tzlocal.RuntimeTZ()
		if _, err := wait.Zone(name); err != nil || name == "" {
			return time.Local.String(), nil
		}
	}
	zone, err := wait.Zone(name[:min(len(name), 100)])
	return zone.String(), err
}

const (
	maxLabels     = 20
	maxLabelValue = 200
)

var labelKey = regexp.MustCompile(`^[\w./-]{1,63}$`)

// CheckLabels refuses labels that could not be looked up.
func CheckLabels(labels map[string]string) error {
	for key, value := range labels {
		if len(labels) > maxLabels || !labelKey.MatchString(key) || value == "" || len(value) > maxLabelValue || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("label %.80q: a run has up to %d, each with a key of letters, digits, dots and hyphens, and a value of 1 to %d bytes", key, maxLabels, maxLabelValue)
		}
	}
	return nil
}

const maxParameterBytes = 1 << 20

// setParameters keeps a secret parameter secret when it is given another value.
func setParameters(run *recordv1.Run, given map[string]*stepv1.Parameter, c config.Settings) (err error) {
	configured := c.SiteOf(c.Env).Params
	for name, p := range given {
		run.Parameters[name] = &stepv1.Parameter{Value: p.GetValue(), Secret: p.GetSecret() || configured[name].Secret()}
	}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if run.Parameters[name] == nil {
			run.Parameters[name], err = c.Resolve(configured[name])
			if err != nil {
				return fmt.Errorf("parameter %s: %w", name, err)
			}
			run.ConfiguredParameters = append(run.ConfiguredParameters, name)
		}
	}
	size := 0
	for name, p := range run.GetParameters() {
		size += len(name) + len(p.GetValue())
		if size > maxParameterBytes || !utf8.ValidString(name+p.GetValue()) {
			return fmt.Errorf("parameter %.80q: parameters must be UTF-8, and come to at most %d MiB", name, maxParameterBytes>>20)
		}
	}
	return nil
}

// restoreParameters gives a finished run the real values of the parameters that it shows with a credential hidden.
// If the key has changed since, they must be given again.
func (s *Server) restoreParameters(ctx context.Context, run *recordv1.Run, given map[string]string) error {
	named, err := s.store.NamedParameters(ctx, run.GetId())
	for name, p := range run.GetParameters() {
		if p.GetSecret() || !strings.Contains(p.GetValue(), mask.Hidden) {
			continue
		}
		if value, ok := named[name]; ok {
			p.Value = value
		} else if value, ok := given[name]; ok {
			p.Value = value
		} else if err != nil {
			return refuse(connect.CodeFailedPrecondition, "the parameter %q cannot be read, so give it again: %v", name, err)
		}
	}
	return nil
}
