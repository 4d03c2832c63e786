package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/stepmesh/stepmesh/stepsdk"
)

func addEvidenceSteps(team *stepsdk.Team) {
	team.Step(name+" fails with {}", func(_ *stepsdk.T, message string) error { return errors.New(message) })
	team.Step(name+" logs {}", func(t *stepsdk.T, line string) { t.Logf("%s", line) })
	team.Step(name+" attaches the file {word} as {word}", func(t *stepsdk.T, path, mediaType string) error {
		content, err := os.ReadFile(path)
		t.Attach(path, mediaType, content)
		return err
	})
	team.Step(name+" posts {string} to {word}", posts)
}

// posts sends the team's own credentials along, and keeps the answer in the session, as a secret if it says so.
func posts(t *stepsdk.T, body, url string) error {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"?api_key="+os.Getenv("PROBE_API_KEY"), strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("PROBE_BEARER"))
	response, err := t.HTTP().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	if secret, ok := strings.CutPrefix(string(answer), "secret "); ok {
		stepsdk.NewKey[string]("answer", stepsdk.Secret()).Set(t, secret)
	}
	return err
}
