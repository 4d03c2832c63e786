//go:build unix

package acceptance

import (
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// newMortgages copies the example, with the built programs in place of go run.
func newMortgages(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t)
	require.NoError(t, os.CopyFS(w.dir, os.DirFS(filepath.Join(testbed.Root(), "examples", "mortgage"))))
	w.write("stepmesh.yaml", strings.NewReplacer("go run ./hub", "hub", "go run ../../stepsdk/cmd/", "").Replace(w.read("stepmesh.yaml")))
	w.write("mapping.yaml", strings.Replace(w.read("mapping.yaml"), "timeout: 10 seconds", "timeout: "+patience.String(), 1))
	return w
}

// verdicts runs scenarios, and returns the failure of each by its name. That is empty for one that passed.
func (w *world) verdicts(status int, arguments string) map[string]string {
	w.t.Helper()
	w.mustRun(status, "stepmesh run --format pretty --format junit:junit.xml "+arguments)
	var report struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
			Error   string `xml:"error"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(w.t, xml.Unmarshal([]byte(w.read("junit.xml")), &report))
	verdicts := map[string]string{}
	for _, c := range report.Cases {
		verdicts[c.Name] = c.Failure + c.Error
	}
	return verdicts
}

func TestTheMortgageDiagramsPassUnderEveryMapping(t *testing.T) {
	want := map[string]string{}
	for _, name := range []string{"A purchase is registered", "The loan is paid out after the cooling-off time", "A loan of over five incomes is rejected"} {
		for _, mapping := range []string{"v1", "v2", "rest"} {
			want[name+" ("+mapping+")"] = ""
		}
	}
	assert.Equal(t, want, newMortgages(t).verdicts(0, ""))
}

func TestAFaultInTheHubsTranslationFailsOnlyTheOldVersion(t *testing.T) {
	verdicts := newMortgages(t).verdicts(1, "--use hub=faulty")
	require.Len(t, verdicts, 9)
	const faulty = "The loan is paid out after the cooling-off time (v1)"
	assert.Contains(t, verdicts[faulty], `at "Check the order" (Check_order): repayment: expected "linear", actual "annuity"`)
	assert.Contains(t, verdicts[faulty], "<form>A</form>")
	delete(verdicts, faulty)
	for name, failure := range verdicts {
		assert.Empty(t, failure, name)
	}
}

func TestPlainGherkinUsesTheSentencesOfAMapping(t *testing.T) {
	w := newMortgages(t)
	w.write("plain.feature", `Feature: Plain
  @mapping:v2
  Scenario: Too much
    Given the loan is 900 euros, repaid as "linear"
    And the applicants are:
      | applicant | income |
      | A         | 100    |
    When Bank sends "Application" to Hub
    Then Bank receives "Rejection" from Hub
    And the reason is "the loan is more than five times the income"
`)
	assert.Equal(t, map[string]string{"Too much": ""}, w.verdicts(0, "plain.feature"))
	w.mustRun(0, "stepmesh check plain.feature cases")
	steps := w.mustRun(0, "stepmesh steps").stdout.String()
	assert.Contains(t, steps, "mortgage-messages")
	assert.Regexp(t, `the reason is \{string\} .*mapping.yaml:20\b`, steps)
	assert.Regexp(t, `Bank sends "Application" to Hub .*mapping.yaml:\d+`, steps)
}

const webMapping = `team: desk
system: Shop
correlation: ref
carry: [pin]
data:
  the name is {string}: name
  the pin is {string}: pin
checks:
  it greets {string}: greeting
mappings: {web: web}
channels:
  web:
    participants:
      Clerk:
        sends:
          Form: {step: 'page notes "{name}"'}
          Login: {step: 'page notes "{pin}"', fields: {ref: ""}}
          Safe login: {step: page blurts out desk.pin, fields: {pin: ""}}
          Typo: {step: 'page note "{name}"'}
          Rival: {step: page books twice}
          Crash: {step: page fails}
          Loop: {step: 'Clerk sends "Crash" to Shop'}
        receives:
          Greeting: {step: 'page stores screen as "Hello"', session: screen, fields: {greeting: $}}
          Blank: {step: page books nothing, session: screen}
`

func newDesk(t *testing.T, scenarios string) *world {
	t.Parallel()
	w := newWorld(t)
	w.write("mapping.yaml", webMapping)
	w.write("desk.feature", "@mapping:web\nFeature: Desk\n"+scenarios)
	w.serve("desk", "stepmesh-messaging mapping.yaml")
	w.probe("page")
	w.probe("rival", `PROBE_PATTERNS=[{"Pattern": "page books twice"}]`)
	return w
}

const deskTeams = "desk.feature --team <desk> --team <page> --team <rival>"

func TestAMessageMayBeAnotherTeamsStep(t *testing.T) {
	w := newDesk(t, `
  @hooks
  Scenario: A form
    Given the name is 'Ann "the Hat" {ref}'
    When after 10 ms, Clerk sends "Form" to Shop
    Then Clerk receives "Greeting" from Shop
    And it greets "Hello"
`)
	assert.Equal(t, map[string]string{"A form": ""}, w.verdicts(0, deskTeams))
	assert.Equal(t, []string{"page sets up", `page notes Ann "the Hat" {ref}`, "page cleans up"}, w.entries())
	assert.Regexp(t, `Clerk receives "Greeting" from Shop +page .*\n += page stores screen as "Hello"`, w.last.stdout.String())
}

func TestAStepThatAMessageIsHandedOnToFailsClearly(t *testing.T) {
	w := newDesk(t, `
  Scenario: Undefined
    Given the name is "Ann"
    When Clerk sends "Typo" to Shop
  Scenario: Ambiguous
    When Clerk sends "Rival" to Shop
  Scenario: Failing
    When Clerk sends "Crash" to Shop
    Then page books more
  Scenario: Handed on twice
    When Clerk sends "Loop" to Shop
  Scenario: Nothing to read
    Then Clerk receives "Blank" from Shop
    And it greets "Hello"
  Scenario: Wrong greeting
    Then Clerk receives "Greeting" from Shop
    And it greets "Bye"
`)
	verdicts := w.verdicts(1, deskTeams)
	for name, said := range map[string]string{
		"Undefined":       `(?s)undefined step "page note \\"Ann\\"".*The owner of "Clerk sends \\"Typo\\" to Shop" handed it on.*The nearest patterns`,
		"Ambiguous":       `(?s)ambiguous step "page books twice".*page +page books \{word\}.*rival +page books twice`,
		"Failing":         `the books do not balance`,
		"Handed on twice": `not a hook or a step that was handed on before`,
		"Nothing to read": `reading what the step of "Blank" in the channel web has left: the session has no key "screen"`,
		"Wrong greeting":  `greeting: expected "Bye", actual "Hello"`,
	} {
		assert.Regexp(t, said, verdicts[name], name)
	}
	assert.Equal(t, []string{"page fails", "page books nothing"}, w.entries())
}

func TestASecretReachesAnotherTeamOnlyThroughTheSession(t *testing.T) {
	w := newDesk(t, `
  Background:
    Given page hides the parameter seed, reversed, as secret
    And the pin is "${session.secret}"
  Scenario: In the sentence
    When Clerk sends "Login" to Shop
  Scenario: In the session
    When Clerk sends "Safe login" to Shop
`)
	verdicts := w.verdicts(1, deskTeams+" --set seed=zapot-4321")
	assert.Contains(t, verdicts["In the sentence"], "holds a secret; pass that through the session")
	assert.Contains(t, verdicts["In the session"], `"[hidden]" was refused`)
	assert.Equal(t, []string{"page blurts 10 bytes"}, w.entries())
	assert.NotContains(t, w.last.String(), "1234-topaz")
	require.NoError(t, fs.WalkDir(os.DirFS(w.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			assert.False(t, strings.Contains(w.read(path), "1234-topaz"), "%s has the secret", path)
		}
		return err
	}))
}

func TestTheManualsFirstMappingWorks(t *testing.T) {
	w := newMortgages(t)
	files := regexp.MustCompile("(?s)\n`([\\w/.]+)`:\n\n```\\w+\n(.*?)```").FindAllStringSubmatch(fromCheckout(t, "docs/messaging.md"), -1)
	require.Len(t, files, 3)
	for _, file := range files {
		w.write(file[1], strings.Replace(file[2], "go run ./hub", "hub", 1))
	}
	assert.Equal(t, map[string]string{"The notary is asked for a deed": ""}, w.verdicts(0, "deed.feature"))
}
