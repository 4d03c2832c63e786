package submit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/thlib/go-timezone-local/tzlocal"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/load"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/service/refusal"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
	"github.com/stepmesh/stepmesh/internal/duration"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

// Policy is what the operator of a shared coordinator allows its runs.
type Policy struct {
	Settings config.Settings
	Rules    *environments.Rules
}

// NewRequest is the function of that name, and also refuses what the operator does not allow.
func (p *Policy) NewRequest(project string, settings *apiv1.Settings) (Request, error) {
	if err := p.Rules.CheckUse(project, settings.GetEnvironment()); err != nil {
		return Request{}, err
	}
	request, err := NewRequest(settings, p.Settings)
	if err != nil {
		return Request{}, err
	}
	request.TestData = p.Rules.TestData(request.Run.GetEnvironment())
	if limit := uint32(p.Settings.MaxParallel); request.Run.GetParallel() > limit {
		return Request{}, refusal.Invalid("parallel is %d, and this coordinator allows %d", request.Run.GetParallel(), limit)
	}
	if limit := time.Duration(p.Settings.MaxWait); limit >= 0 {
		request.MaxWait = min(request.MaxWait, limit)
	}
	if p.holdsTooLong(settings) {
		return Request{}, refusal.Invalid("hold is %s, and this coordinator's max-wait allows %s",
			duration.Format(settings.GetHold().AsDuration()), duration.Format(time.Duration(p.Settings.MaxWait)))
	}
	return request, nil
}

// holdsTooLong takes a hold for a wait, as it keeps its locks just the same.
func (p *Policy) holdsTooLong(settings *apiv1.Settings) bool {
	limit := time.Duration(p.Settings.MaxWait)
	return limit >= 0 && settings.GetHold().AsDuration() > limit
}

// forTrial shortens a hold that is too long, as the editor asks for it and its author cannot.
func (p *Policy) forTrial(settings *apiv1.Settings) *apiv1.Settings {
	if !p.holdsTooLong(settings) {
		return settings
	}
	settings = proto.CloneOf(settings)
	settings.Hold = durationpb.New(time.Duration(p.Settings.MaxWait))
	return settings
}

// NewRequest checks the settings of a run, and takes those that are left out from the configuration.
func NewRequest(s *apiv1.Settings, c config.Settings) (Request, error) {
	if err := overlay(&c, s); err != nil {
		return Request{}, refusal.Blame(err)
	}
	zone, err := zoneName(string(c.TimeZone))
	if err != nil {
		return Request{}, refusal.Blame(err)
	}
	if err := CheckLabels(s.GetLabels()); err != nil {
		return Request{}, refusal.Blame(err)
	}
	if s.GetCutWaits().AsDuration() < 0 {
		return Request{}, refusal.Invalid("cut-waits is 0 or more")
	}
	run := &recordv1.Run{
		Environment: string(c.Env), OnlyTeams: s.GetOnlyTeams(), TimeZone: zone, Labels: s.GetLabels(), CutWaits: s.GetCutWaits(),
		Parallel: uint32(c.Parallel), Retry: uint32(c.Retry), FailFast: c.FailFast, TeamWait: durationpb.New(time.Duration(c.TeamWait)),
		TraceQuiet: durationpb.New(time.Duration(c.TraceQuiet)), Calendar: c.Clock(c.Env).Calendar,
		Launch: &recordv1.Launch{Keep: durationpb.New(time.Duration(c.Keep))},
	}
	if c.StepTimeout > 0 {
		run.StepTimeout = durationpb.New(time.Duration(c.StepTimeout))
	}
	if err := setLoad(run, s, c); err != nil {
		return Request{}, refusal.Blame(err)
	}
	if err := setHold(run, s.GetHold()); err != nil {
		return Request{}, refusal.Blame(err)
	}
	if err := setParameters(run, s.GetParameters(), c); err != nil {
		return Request{}, refusal.Blame(err)
	}
	return Request{Run: run, MaxWait: time.Duration(c.MaxWait), TestData: environments.NewRules(c).TestData("")}, nil
}

// overlay puts the settings that are given over those of the configuration.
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
	times := map[*config.Duration]*durationpb.Duration{
		&c.StepTimeout: s.GetStepTimeout(), &c.TeamWait: s.GetTeamWait(), &c.MaxWait: s.GetMaxWait(), &c.TraceQuiet: s.GetTraceQuiet(),
	}
	for field, d := range times {
		if d.AsDuration() < 0 || d.AsDuration() > 10*wait.Max {
			return errors.New("a timeout or wait is from 0 to 10 years")
		}
		if d != nil {
			*field = config.Duration(d.AsDuration())
		}
	}
	if len(s.GetOnlyTeams()) > environments.MaxOnlyTeams {
		return fmt.Errorf("only-teams may name %d teams", environments.MaxOnlyTeams)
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
	if err != nil {
		return "", err
	}
	return zone.String(), nil
}

const (
	maxLabels     = 20
	maxLabelValue = 200
)

var labelKey = regexp.MustCompile(`^[\w./-]{1,63}$`)

// CheckLabels refuses labels that could not be looked up.
func CheckLabels(labels map[string]string) error {
	for key, value := range labels {
		validValue := value != "" && len(value) <= maxLabelValue && utf8.ValidString(value) && !strings.ContainsFunc(value, unicode.IsControl)
		if len(labels) > maxLabels || !labelKey.MatchString(key) || !validValue {
			return fmt.Errorf("label %.80q: a run has up to %d, each with a key of letters, digits, dots and hyphens, and a value of 1 to %d bytes", key, maxLabels, maxLabelValue)
		}
	}
	return nil
}

// defaultLoadSlots is the parallel of a run at a set rate, unless it has another. It should never be what holds a scenario back.
const defaultLoadSlots = 1000

// setLoad makes a run a load run, if the settings say so. A retry would hide what it is there to find.
func setLoad(run *recordv1.Run, s *apiv1.Settings, c config.Settings) error {
	l := s.GetLoad()
	if l == nil {
		return nil
	}
	if l.GetConcurrency() > config.MaxParallel {
		return fmt.Errorf("the concurrency is up to %d", config.MaxParallel)
	}
	run.Load = &recordv1.Load{Rate: l.GetRate(), Concurrency: l.GetConcurrency(), Duration: l.GetDuration(), Thresholds: l.GetThresholds()}
	run.Parallel = cmp.Or(l.GetConcurrency(), s.GetParallel(), min(defaultLoadSlots, uint32(c.MaxParallel)))
	run.Retry = 0
	run.FailFast = false
	return load.Check(l)
}

// maxHold bounds how long a failure keeps its locks from everybody else.
const maxHold = 7 * 24 * time.Hour

func setHold(run *recordv1.Run, hold *durationpb.Duration) error {
	length := hold.AsDuration()
	switch {
	case length == 0:
		return nil
	case length < 0 || length > maxHold:
		return errors.New("hold is from 0 to 7 days")
	case run.GetLoad() != nil:
		return errors.New("a load run holds no scenario; leave out hold")
	}
	run.Hold = durationpb.New(length)
	return nil
}

const maxParameterBytes = 1 << 20

// setParameters keeps a secret parameter secret when it is given another value.
func setParameters(run *recordv1.Run, given map[string]*stepv1.Parameter, c config.Settings) error {
	configured := c.SiteOf(c.Env).Params
	run.Parameters = map[string]*stepv1.Parameter{}
	for name, p := range given {
		run.Parameters[name] = &stepv1.Parameter{Value: p.GetValue(), Secret: p.GetSecret() || configured[name].Secret()}
	}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if run.Parameters[name] != nil {
			continue
		}
		resolved, err := c.Resolve(configured[name])
		if err != nil {
			return fmt.Errorf("parameter %s: %w", name, err)
		}
		run.Parameters[name] = resolved
		run.ConfiguredParameters = append(run.ConfiguredParameters, name)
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
