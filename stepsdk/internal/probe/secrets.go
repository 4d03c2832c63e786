package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/stepmesh/stepmesh/stepsdk"
)

// addSecretSteps adds those whose secrets come from the environment or a component, so that no file of a test holds them.
func addSecretSteps(team *stepsdk.Team) {
	team.Step(name+" masks the variable {word}", func(t *stepsdk.T, variable string) { t.Mask(os.Getenv(variable)) })
	team.Step(name+" fails, having printed the variable {word}", func(_ *stepsdk.T, variable string) error {
		fmt.Println("printed", os.Getenv(variable))
		return errors.New("it failed")
	})
	team.Step(name+" prints the variable {word}, and masks it once {word} opens", func(t *stepsdk.T, variable, gate string) error {
		defer t.Mask(os.Getenv(variable))
		fmt.Println("printed", os.Getenv(variable))
		return hold(t, gate, t.Context().Done())
	})
	team.Step(name+" finds {string} in the variable {word}", func(_ *stepsdk.T, value, variable string) error {
		if value != os.Getenv(variable) {
			return errors.New("it has another value")
		}
		return nil
	})
	team.Step(name+" spreads what {word} says", spreads)
	if variable := os.Getenv("PROBE_RUN_MASK"); variable != "" {
		team.BeforeRun(func(t *stepsdk.T) error {
			t.Mask(os.Getenv(variable))
			return nil
		})
	}
}

// spreads puts a component's answer into all that a step can leave behind.
func spreads(t *stepsdk.T, url string) error {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := t.HTTP().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	t.Logf("logged %s", answer)
	t.Attach("answer.bin", "text/plain", answer)
	t.AttachText("answer.txt", "text/plain", string(answer))
	stepsdk.NewKey[[]string]("said").Set(t, []string{string(answer)})
	return errors.Join(err, fmt.Errorf("it said %s", answer))
}
