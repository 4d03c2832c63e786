package check

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/internal/spelling"
	catalogv1 "github.com/stepmesh/stepmesh/proto/stepmesh/catalog/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	"github.com/stepmesh/stepmesh/registry"
)

// maxProviders bounds the steps that are suggested for a missing key.
const maxProviders = 5

// keys indexes who provides each key, and finds the faults in what steps declare.
func (k *checker) keys() {
	k.namedKeys = registry.NamedKeysOf(k.catalog.Manifests())
	for _, e := range k.catalog.Entries() {
		k.keyArguments(e)
		for _, key := range e.GetProvides() {
			if declared := registry.ParseKey(key); declared.Argument > 0 {
				key = k.namedKeys[declared.Key].String()
			}
			if !slices.Contains(k.providers[key], e) {
				k.providers[key] = append(k.providers[key], e)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(k.providers)) {
		k.providedTwice(key)
	}
}

// keyArguments is for the hosts that do not refuse such a pattern themselves.
func (k *checker) keyArguments(e *catalog.Entry) {
	if e.Compiled == nil || e.GetNeeds() == nil && e.GetProvides() == nil {
		return
	}
	if err := registry.CheckKeys(e.Pattern, len(e.Compiled.Parameters())); err != nil {
		k.aboutPatterns(&catalogv1.Finding{Severity: Error, Kind: "key-name", Message: err.Error()}, e)
	}
}

// providersOf returns the steps that can set a key: as it is, or with the name that they are given.
func (k *checker) providersOf(key string) []*catalog.Entry {
	providers := slices.Clone(k.providers[key])
	if declared := k.namedKeys.Declared(key); declared != key {
		providers = append(providers, k.providers[declared]...)
	}
	return providers
}

func (k *checker) providedTwice(key string) {
	// A step that is being handed over is the same step in both teams.
	settled := slices.DeleteFunc(k.providersOf(key), func(e *catalog.Entry) bool { return e.GetYieldsTo() != "" })
	slices.SortStableFunc(settled, func(a, b *catalog.Entry) int { return cmp.Compare(a.Team(), b.Team()) })
	// So is one of a library that both teams have.
	if !slices.ContainsFunc(settled, func(e *catalog.Entry) bool { return !e.GetShared() }) {
		return
	}
	firsts := slices.CompactFunc(settled, func(a, b *catalog.Entry) bool { return a.Team() == b.Team() })
	if len(firsts) < 2 {
		return
	}
	subject := []string{key}
	for _, e := range firsts {
		subject = append(subject, e.Team())
	}
	k.add(fmt.Sprint(subject), &catalogv1.Finding{
		Severity: Warning, Kind: "key-provided-twice", File: firsts[0].GetLocation().GetFile(), Line: firsts[0].GetLocation().GetLine(),
		Message: fmt.Sprintf("more than one team provides the session key %q", key), Patterns: describe(firsts...),
		Advice: "One would overwrite the other. Give each its own key, unless they mean the same thing.",
	})
}

// session is what a scenario's steps have set so far. A key may have references in it.
type session struct {
	keys map[string]bool
	// silent says that an earlier step declares no keys at all, and so might set any.
	silent bool
}

// openReference finds a value that may turn out to be any text. A fresh value is none: it equals only itself.
var openReference = regexp.MustCompile(`\$\{(session|param|date)\.`)

// fixedStart returns what a key starts with, whatever its references stand for.
func fixedStart(key string) (start string, open bool) {
	if !strings.Contains(key, "${") {
		return key, false
	}
	at := openReference.FindStringIndex(key)
	if at == nil {
		return key, false
	}
	return key[:at[0]], true
}

// mayHave is false only if the key is certainly none of those that are set.
func (s *session) mayHave(key string) bool {
	if s.keys[key] {
		return true
	}
	start, open := fixedStart(key)
	for other := range s.keys {
		otherStart, otherOpen := fixedStart(other)
		if open && strings.HasPrefix(otherStart, start) || otherOpen && strings.HasPrefix(start, otherStart) {
			return true
		}
	}
	return false
}

// namesWith returns, in order, those for whom a key is set.
func (s *session) namesWith(family string) []string {
	var names []string
	for key := range s.keys {
		if name, ok := strings.CutPrefix(key, family+"."); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// missingKeys finds a key that is read before any step sets it.
func (k *checker) missingKeys(p *recordv1.Plan) {
	s := &session{keys: map[string]bool{}}
	for _, key := range k.planner.HookKeys(p) {
		s.keys[key] = true
	}
	reported := map[string]bool{}
	for _, step := range p.GetSteps() {
		e := k.catalog.Entry(plan.Owner(step))
		if e == nil {
			// A step with no owner has its own finding, and nobody knows what it would set.
			return
		}
		if request := step.GetLends(); request != nil {
			s.keys[request.GetRole()] = true
			continue
		}
		for _, key := range slices.Concat(k.withNames(p, step, e.GetNeeds()), k.referredTo(step, s)) {
			if !s.mayHave(key) && !reported[key] {
				reported[key] = true
				k.missingKey(p, step, key, s)
			}
		}
		for _, key := range k.withNames(p, step, e.GetProvides()) {
			s.keys[key] = true
		}
		s.silent = s.silent || e.GetNeeds() == nil && e.GetProvides() == nil
	}
}

// withNames puts a step's arguments into the keys that it declares. It leaves out a key whose argument is absent.
func (k *checker) withNames(p *recordv1.Plan, step *recordv1.Step, declarations []string) []string {
	var keys []string
	arguments := plan.Owner(step).GetArguments()
	for _, written := range declarations {
		declared := registry.ParseKey(written)
		if declared.Argument == 0 {
			keys = append(keys, written)
			continue
		}
		if declared.Argument > len(arguments) || arguments[declared.Argument-1].GetGroup().Value == nil {
			continue
		}
		name := reference.Unpinned(reference.Arguments(step)[declared.Argument-1])
		if name == "" {
			k.aboutStep(k.stepSubject(p, step), p, step, &catalogv1.Finding{
				Severity: Error, Kind: "key-name", Message: fmt.Sprintf("the name for the session key %q is empty", declared.Key),
			})
			continue
		}
		keys = append(keys, declared.Key+"."+name)
	}
	return keys
}

// referredTo returns the keys that a step's references read. Where none is set, it is the one that was probably meant.
func (k *checker) referredTo(step *recordv1.Step, s *session) []string {
	keys := reference.Keys(step, s.mayHave)
	for i, meant := range reference.Keys(step, k.isProvidable) {
		if !s.mayHave(keys[i]) {
			keys[i] = meant
		}
	}
	return keys
}

// wholeName is one name with no field after it. Only a reference in it may have dots.
var wholeName = regexp.MustCompile(`^[^.{]*(\{.*\}[^.]*)?$`)

func (k *checker) isProvidable(key string) bool {
	_, name, named := k.namedKeys.Split(key)
	return k.providers[key] != nil || named && wholeName.MatchString(name)
}

func (k *checker) missingKey(p *recordv1.Plan, step *recordv1.Step, key string, s *session) {
	providers := k.providersOf(key)
	f := &catalogv1.Finding{Severity: Error, Kind: "missing-key", Message: fmt.Sprintf("the step reads the session key %q before any step sets it", key)}
	switch nearest := spelling.Nearest(key, slices.Sorted(maps.Keys(k.providers))); {
	case roleAdvice(p, key) != "":
		f.Advice = roleAdvice(p, key)
	case len(providers) > 0:
		f.Message = f.GetMessage() + "; these would:"
		f.Patterns = describe(providers[:min(len(providers), maxProviders)]...)
		f.Advice = k.whoHas(key, s)
	case nearest != "" && spelling.Slip(key, nearest):
		f.Advice = fmt.Sprintf("No step provides it; the nearest key is %q.", nearest)
	case s.silent:
		f.Severity = Warning
		f.Message = fmt.Sprintf("the step reads the session key %q, which no step says that it sets", key)
		f.Advice = "If an earlier step does, its team can say so in that step's list of what it provides."
	default:
		f.Advice = strings.TrimSpace("No step provides it. " + k.whoHas(key, s))
	}
	k.aboutStep(k.lineSubject(p, step)+"\x00"+key, p, step, f)
}

// whoHas names those for whom a missing key is set, if any.
func (k *checker) whoHas(key string, s *session) string {
	family, name, _ := k.namedKeys.Split(key)
	family = cmp.Or(family, key)
	names := s.namesWith(family)
	if names == nil {
		return ""
	}
	advice := fmt.Sprintf("Earlier steps set %q for %s.", family, strings.Join(names, ", "))
	for _, other := range names {
		if norm.NFC.String(other) == norm.NFC.String(name) {
			return advice + fmt.Sprintf(" The accents are typed in two ways: %+q and %+q.", other, name)
		}
	}
	return advice
}
