package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/stepmesh/stepmesh/stepsdk"
)

func addSteps(team *stepsdk.Team) {
	step := func(pattern string, function any, options ...stepsdk.Option) {
		team.Step(name+" "+pattern, function, options...)
	}
	holds := func(t *stepsdk.T, gate string) error {
		enter(t, "holds "+gate)
		return hold(t, gate, t.Context().Done())
	}
	step("books {word}", func(t *stepsdk.T, what string) { enter(t, "books "+what) })
	step("holds until {word}", holds)
	step("safely holds until {word}", holds, safe()...)
	step("stubbornly holds until {word}", func(t *stepsdk.T, gate string) error {
		enter(t, "holds "+gate)
		return hold(t, gate, nil)
	})
	step("works for {duration}", func(t *stepsdk.T, d time.Duration) {
		enter(t, "works")
		time.Sleep(d)
	})
	step("sees {word}", sees, stepsdk.Repeatable())
	step("fails", func(t *stepsdk.T) error {
		enter(t, "fails")
		return errors.New("the books do not balance")
	})
	step("fails once at {word}", func(t *stepsdk.T, gate string) error {
		enter(t, "tries "+gate)
		if open(gate) {
			return nil
		}
		return errors.Join(errors.New("not this time"), os.WriteFile(gate, nil, 0o600))
	})
	step("panics", func(*stepsdk.T) { panic("out of ink") })
	step("stores {word} as {}", func(t *stepsdk.T, key, value string) { stepsdk.NewKey[json.RawMessage](key).Set(t, []byte(value)) })
	step("reads {word}", func(t *stepsdk.T, key string) error {
		value, err := stepsdk.NewKey[json.RawMessage](key).Get(t)
		enter(t, "reads "+string(value))
		return err
	})
	step("lacks {word}", func(t *stepsdk.T, key string) error {
		if _, err := stepsdk.NewKey[any](key).Get(t); !errors.Is(err, stepsdk.ErrMissing) {
			return fmt.Errorf("the session has %s", key)
		}
		return nil
	})
	step("hides the parameter {word}, reversed, as {word}", hides)
	step("masks the parameter {word}", func(t *stepsdk.T, parameter string) { t.Mask(t.Param(parameter)) })
	step("blurts out {word}", blurts)
	step("counts to {int}", func(t *stepsdk.T, n int32) { enter(t, fmt.Sprint("counts ", n)) })
	step("weighs {double}", func(t *stepsdk.T, n float64) { enter(t, fmt.Sprint("weighs ", n)) })
	step("notes {string}", func(t *stepsdk.T, memo string) { enter(t, "notes "+memo) })
	step("files:", func(t *stepsdk.T, doc stepsdk.DocString) { enter(t, "files "+doc.Content) })
	step("lists:", func(t *stepsdk.T, table stepsdk.Table) { enter(t, fmt.Sprint("lists ", table)) })
	step("attaches {int} MiB and fails", func(t *stepsdk.T, size int) error {
		t.Attach("dump.bin", "application/octet-stream", make([]byte, size<<20))
		return errors.New("the books do not balance")
	})
}

// safe marks a step or hook as repeatable, but not in a build with PROBE_UNSAFE.
func safe(options ...stepsdk.Option) []stepsdk.Option {
	if os.Getenv("PROBE_UNSAFE") != "" {
		return options
	}
	return append(options, stepsdk.Repeatable())
}

// sees leaves a mark in the session at every try, to show which tries count.
func sees(t *stepsdk.T, gate string) error {
	tries := stepsdk.NewKey[int]("tries")
	n, _ := tries.Get(t)
	tries.Set(t, n+1)
	enter(t, "looks for "+gate)
	if !open(gate) {
		return fmt.Errorf("%s is not there", gate)
	}
	return nil
}

// hides makes a secret that no file of the test holds.
func hides(t *stepsdk.T, parameter, key string) {
	var reversed strings.Builder
	for value := t.Param(parameter); value != ""; value = value[:len(value)-1] {
		reversed.WriteByte(value[len(value)-1])
	}
	stepsdk.NewKey[string](key, stepsdk.Secret()).Set(t, reversed.String())
}

func blurts(t *stepsdk.T, key string) error {
	secret, err := stepsdk.NewKey[string](key).Get(t)
	if err != nil {
		return err
	}
	enter(t, fmt.Sprint("blurts ", len(secret), " bytes"))
	t.Logf("plain %s, in a URL %s, encoded %s", secret, url.QueryEscape(secret), base64.StdEncoding.EncodeToString([]byte("user:"+secret)))
	t.AttachText("note.txt", "text/plain", secret)
	stepsdk.NewKey[map[string]string]("copy").Set(t, map[string]string{"of": secret})
	return fmt.Errorf("%q was refused", secret)
}

func addHooks(team *stepsdk.Team) {
	note := func(entry string) func(*stepsdk.T) error {
		return func(t *stepsdk.T) error {
			enter(t, entry)
			return nil
		}
	}
	team.Before(note("sets up"), stepsdk.Tags("@hooks"), stepsdk.Named("set up"))
	team.After(func(t *stepsdk.T) error {
		enter(t, "tidies")
		return hold(t, "tidied", t.Context().Done())
	}, safe(stepsdk.Tags("@tidy"), stepsdk.Named("tidy"))...)
	team.After(note("cleans up"), stepsdk.Tags("@hooks"), stepsdk.Named("clean up"))
	team.After(func(t *stepsdk.T) error {
		enter(t, "cleans up slowly")
		return hold(t, "cleaned", t.Context().Done())
	}, stepsdk.Tags("@slow-clean-up"), stepsdk.Named("clean up slowly"))
	if mode := os.Getenv("PROBE_RUN_HOOKS"); mode != "" {
		team.BeforeRun(func(t *stepsdk.T) error {
			enter(t, "opens")
			if mode == "failing" {
				return errors.New("no key")
			}
			return nil
		})
		team.AfterRun(func(t *stepsdk.T) error {
			enter(t, "closes")
			if open("unbalanced") {
				return errors.New("the books do not balance")
			}
			return nil
		})
	}
}
