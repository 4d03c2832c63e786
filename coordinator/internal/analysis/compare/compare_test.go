package compare_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/compare"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/gherkin"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

const (
	passed = recordv1.Status_STATUS_PASSED
	failed = recordv1.Status_STATUS_FAILED
)

var statuses = map[string]recordv1.Status{
	"a failure": failed, "a pending step": recordv1.Status_STATUS_PENDING,
	"nobody has this": recordv1.Status_STATUS_UNDEFINED, "a skip": recordv1.Status_STATUS_SKIPPED,
}

// runOf takes each file's URI and text in turn, and ends the scenarios as their steps say.
func runOf(t *testing.T, files ...string) compare.Run {
	t.Helper()
	var run compare.Run
	for file := range slices.Chunk(files, 2) {
		run.Sources = append(run.Sources, &recordv1.Source{Uri: file[0], Text: file[1]})
		document, err := gherkin.Parse(file[0], file[1])
		require.NoError(t, err)
		for _, s := range document.Scenarios {
			p := s.Plan
			summary := &apiv1.ScenarioSummary{Stage: p.GetStage(), Phase: recordv1.Phase_PHASE_DONE, Uri: p.GetUri(), Line: p.GetLine(), Name: p.GetName(), Status: passed}
			for _, step := range p.GetSteps() {
				if status, ends := statuses[step.GetText()]; ends {
					summary.Status = status
					break
				}
				summary.PassingSteps++
			}
			if slices.Contains(p.GetTags(), "@broken") {
				summary.Status = failed
			}
			if !slices.Contains(p.GetTags(), "@slow") {
				run.Scenarios = append(run.Scenarios, summary)
			}
		}
	}
	return run
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", path))
	require.NoError(t, err)
	return string(data)
}

func shop(t *testing.T, folder string) compare.Run {
	t.Helper()
	var files []string
	for _, name := range []string{"pay.feature", "setup.feature", "sub/pay.feature"} {
		files = append(files, folder+name, read(t, "features/"+name))
	}
	return runOf(t, files...)
}

func against(t *testing.T, run compare.Run, path string) *compare.Result {
	t.Helper()
	report, err := compare.Read(path)
	require.NoError(t, err)
	result, err := compare.Compare(run, report)
	require.NoError(t, err)
	return result
}

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func brief(result *compare.Result) []string {
	var lines []string
	for _, d := range result.Differences {
		lines = append(lines, fmt.Sprint(d.Kind, " ", d.Name))
	}
	return lines
}

// runners has what really differs in each report, or cannot be told from it.
var runners = map[string][]string{
	"cucumber-js.json":   nil,
	"cucumber-js.ndjson": nil,
	"cucumber-js.xml":    {"unclear Plain", "unclear Twin"},
	"godog.json":         nil,
	"godog.xml":          {"unclear Plain"},
	// Only behave runs the background of a scenario that has no steps.
	"behave.json":             {"different No steps"},
	"behave-junit":            {"unclear Twin", "different No steps"},
	"cucumber-jvm.json":       {"different Flaky"},
	"cucumber-jvm.ndjson":     {"different Flaky"},
	"cucumber-jvm.xml":        {"unclear Plain", "unclear Twin", "different Flaky"},
	"surefire-short.xml":      {"unclear Plain", "unclear Twin", "different Flaky"},
	"surefire-long-rerun.xml": {"unclear Pay - Plain", "unclear Pay - Twin"},
	"surefire-junit4.xml":     {"unclear Plain", "different Flaky"},
	"surefire-3.2-short.xml":  {"unclear Plain", "unclear Twin", "different Flaky"},
	"surefire-3.2-long.xml":   {"unclear Pay - Plain", "unclear Pay - Twin", "different Flaky"},
}

func TestTheReportsOfRealRunners(t *testing.T) {
	for name, want := range runners {
		for _, folder := range []string{"features/", "src/test/resources/features/", ""} {
			result := against(t, shop(t, folder), filepath.Join("testdata", name))
			assert.Equal(t, want, brief(result), "%s beside %q", name, folder)
			assert.Empty(t, result.Faults, name)
			assert.Equal(t, want == nil, result.Same(), name)
		}
	}
}

func TestNoChangeToAScenarioGoesUnlisted(t *testing.T) {
	changes := map[string]func(*apiv1.ScenarioSummary){
		"it is gone":       func(s *apiv1.ScenarioSummary) { s.Stage = recordv1.Stage_STAGE_SET_UP },
		"it did not run":   func(s *apiv1.ScenarioSummary) { s.Status = recordv1.Status_STATUS_NOT_RUN },
		"it is offline":    func(s *apiv1.ScenarioSummary) { s.Status = recordv1.Status_STATUS_OFFLINE },
		"it timed out":     func(s *apiv1.ScenarioSummary) { s.Status = recordv1.Status_STATUS_TIMED_OUT },
		"it is ambiguous":  func(s *apiv1.ScenarioSummary) { s.Status = recordv1.Status_STATUS_AMBIGUOUS },
		"it is unsettled":  func(s *apiv1.ScenarioSummary) { s.Unsettled = true },
		"its wait was cut": func(s *apiv1.ScenarioSummary) { s.CutShort = true },
		"it is the next":   func(s *apiv1.ScenarioSummary) { s.Status = s.GetStatus()%failed + 1 },
	}
	for name := range runners {
		for what, change := range changes {
			for i := range shop(t, "features/").Scenarios {
				run := shop(t, "features/")
				s := run.Scenarios[i]
				change(s)
				place := fmt.Sprintf("%s:%d", s.GetUri(), s.GetLine())
				listed := slices.ContainsFunc(against(t, run, filepath.Join("testdata", name)).Differences, func(d compare.Difference) bool {
					return slices.Contains(d.Places, place)
				})
				assert.True(t, listed, "%s: %s: %s", name, place, what)
			}
		}
	}
}

func TestAPassWithAStepMoreOrFewerIsDifferent(t *testing.T) {
	for _, name := range []string{"cucumber-js.json", "cucumber-js.ndjson", "godog.json"} {
		for _, change := range []int{-1, 1} {
			run := shop(t, "features/")
			i := slices.IndexFunc(run.Scenarios, func(s *apiv1.ScenarioSummary) bool { return s.GetStatus() == passed && s.GetPassingSteps() > 0 })
			run.Scenarios[i].PassingSteps = uint32(int(run.Scenarios[i].GetPassingSteps()) + change)
			assert.Equal(t, []string{"different " + run.Scenarios[i].GetName()}, brief(against(t, run, filepath.Join("testdata", name))), name)
		}
	}
}

func TestAFileThatIsCutOffAnywhereIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report")
	for _, name := range []string{"behave.json", "cucumber-js.ndjson", "cucumber-jvm.xml", "godog.xml"} {
		whole := bytes.TrimSpace([]byte(read(t, name)))
		for n := range whole {
			if n%499 != 0 && n != len(whole)-1 && whole[n] != '\n' {
				continue
			}
			require.NoError(t, os.WriteFile(path, whole[:n], 0o600))
			_, err := compare.Read(path)
			require.Error(t, err, "%s after %d bytes", name, n)
		}
	}
}

func TestWhatIsNoWholeReportIsRefused(t *testing.T) {
	stream := read(t, "cucumber-js.ndjson")
	withoutFailures := slices.DeleteFunc(strings.Split(stream, "\n"), func(line string) bool { return strings.Contains(line, `"FAILED"`) })
	for text, want := range map[string]string{
		" \n":                                "the file is empty",
		"[]":                                 "has no scenario",
		`<testsuite tests="3"/>`:             "has no scenario",
		`[{"uri": "a.feature"`:               "cut off",
		`<testsuite><testcase name="a"/>`:    "cut off",
		stream + stream[:len(stream)/2]:      "cut off",
		strings.Join(withoutFailures, "\n"):  "not whole",
		"[]\n1 feature passed":               "more text follows",
		`{"name": "a package"}`:              "is not Cucumber JSON",
		`[1]`:                                "is not Cucumber JSON",
		"<html></html>":                      "is not Cucumber JSON",
		"Feature: Pay":                       "is not Cucumber JSON",
		`{"pickle": null}{"testCase": {}}\n`: "not whole",
	} {
		_, err := compare.Read(saved(t, text))
		assert.ErrorContains(t, err, want, "%.60s", text)
	}
}

func TestAFolderHasJUnitFilesAmongOthers(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	write("TEST-a.xml", `<testsuite name="Pay"><testcase name="One"/></testsuite>`)
	write("failsafe-summary.xml", `<failsafe-summary/>`)
	write("a.txt", "Tests run: 1")
	assert.True(t, against(t, runOf(t, "a.feature", "Feature: Pay\nScenario: One"), folder).Same())
	write("TEST-b.xml", "")
	_, err := compare.Read(folder)
	assert.ErrorContains(t, err, "TEST-b.xml: the file is empty")
}

func TestAReportThatPowerShellHasSaved(t *testing.T) {
	for _, name := range []string{"cucumber-js.json", "cucumber-js.xml"} {
		text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(read(t, name), "\n", "\r\n"))
		require.NoError(t, err)
		assert.Equal(t, runners[name], brief(against(t, shop(t, "features/"), saved(t, text))))
	}
}

func TestADryRunAgreesWithNoPass(t *testing.T) {
	for _, name := range []string{"behave-dry-run.json", "cucumber-js-dry-run.json"} {
		result := against(t, shop(t, "features/"), filepath.Join("testdata", name))
		assert.Contains(t, brief(result), "different Flaky")
		assert.LessOrEqual(t, result.Alike, 1, "only the scenario with no steps can")
	}
}

func TestWhatBothSidesLeaveOutIsCounted(t *testing.T) {
	for _, name := range []string{"behave.json", "behave-junit", "surefire-short.xml"} {
		assert.Equal(t, 1, against(t, shop(t, "features/"), filepath.Join("testdata", name)).LeftOut, name)
		run := shop(t, "features/")
		run.Scenarios = append(run.Scenarios, &apiv1.ScenarioSummary{Stage: recordv1.Stage_STAGE_SCENARIOS, Uri: "features/pay.feature", Line: 28, Status: passed})
		assert.Contains(t, brief(against(t, run, filepath.Join("testdata", name))), "extra Left out", name)
	}
}

func TestAFileThatHasGainedALineIsMatchedByNames(t *testing.T) {
	run := runOf(t,
		"features/pay.feature", "@serial\n"+read(t, "features/pay.feature"),
		"features/setup.feature", read(t, "features/setup.feature"), "features/sub/pay.feature", read(t, "features/sub/pay.feature"))
	assert.Equal(t, []string{"unclear Twin", "different No steps"}, brief(against(t, run, "testdata/behave.json")))
	assert.Equal(t, []string{"unclear Twin", "unclear Rows"}, brief(against(t, run, "testdata/cucumber-js.json")))
}

func jsonOf(uri string, steps ...string) string {
	for i, status := range steps {
		steps[i] = fmt.Sprintf(`{"result": {"status": %q}}`, status)
	}
	return fmt.Sprintf(`{"uri": %q, "elements": [{"name": "One", "line": 2, "steps": [%s]}]}`, uri, strings.Join(steps, ","))
}

const one = "Feature: Pay\nScenario: One\nGiven a pass\n"

func TestWhichPathsAreOfOneFile(t *testing.T) {
	for uri, same := range map[string]bool{
		"features/my shop/a.feature":                            true,
		`features\my shop\a.feature`:                            true,
		"../features/my shop/a.feature":                         true,
		"./my shop/a.feature":                                   true,
		"classpath:features/my%20shop/a.feature":                true,
		"file:///ci/src/features/my%20shop/a.feature":           true,
		"file:target/test-classes/features/my%20shop/a.feature": true,
		"features/other/a.feature":                              false,
		"features/my shop/data.feature":                         false,
	} {
		result := against(t, runOf(t, "src/features/my shop/a.feature", one), saved(t, "["+jsonOf(uri, "passed")+"]"))
		assert.Equal(t, same, result.Same(), uri)
	}
}

func TestWhatCouldPassForTheSameIsNot(t *testing.T) {
	const twins = one + "Scenario: One\nGiven a pass\n"
	const slowTwin = one + "@slow\nScenario: One\nGiven a pass\n"
	suite := func(cases string) string { return `<testsuite name="Pay">` + cases + `</testsuite>` }
	for what, c := range map[string]struct {
		feature, report string
		want            []string
	}{
		"a file is there twice": {one, "[" + jsonOf("a.feature", "failed") + "," + jsonOf("a.feature", "passed") + "]", []string{"different One"}},
		"two files end alike":   {one, "[" + jsonOf("x/a.feature", "passed") + "," + jsonOf("y/a.feature", "passed") + "]", []string{"missing One", "missing One", "extra One"}},
		"an unknown status":     {one, "[" + jsonOf("a.feature", "fine") + "]", []string{"different One"}},
		"another step fails":    {one + "And a failure", "[" + jsonOf("a.feature", "failed", "skipped") + "]", []string{"different One"}},
		"a twin is lost":        {twins, suite(`<testcase name="One"/>`), []string{"different One"}},
		"either twin has run":   {slowTwin, suite(`<testcase name="One"/>`), []string{"unclear One"}},
		"one number twice":      {one + "Scenario: One\nGiven a failure", suite(`<testcase name="One #1"/><testcase name="One #1"><failure/></testcase>`), []string{"unclear One #1"}},
		"another feature":       {one, suite(`<testcase classname="Refund" name="One"/>`), []string{"missing One", "extra One"}},
		"undefined or failed":   {one + "And nobody has this", suite(`<testcase name="One"><failure/></testcase>`), []string{"different One"}},
		"skipped as it ran":     {one, suite(`<testcase name="One"/><testcase name="Two"><skipped/></testcase>`), []string{"missing Two"}},
	} {
		result := against(t, runOf(t, "a.feature", c.feature), saved(t, c.report))
		assert.Equal(t, c.want, brief(result), what)
		assert.False(t, result.Same(), what)
	}
	assert.True(t, against(t, runOf(t, "a.feature", twins), saved(t, suite(`<testcase name="One"/><testcase name="One"/>`))).Same(), "twins that all pass hide nothing")
}

func TestAFailureOutsideTheScenariosLeavesThemInDoubt(t *testing.T) {
	run := shop(t, "features/")
	run.Scenarios = append(run.Scenarios, &apiv1.ScenarioSummary{Stage: recordv1.Stage_STAGE_TEAR_DOWN, Phase: recordv1.Phase_PHASE_DONE, Status: failed, Teams: []string{"pay"}})
	result := against(t, run, "testdata/cucumber-js.json")
	assert.Equal(t, []string{"in the run, the run-level hooks of team pay did not pass: failed"}, result.Faults)
	assert.False(t, result.Same())

	hook := `{"testRunHookFinished": {"result": {"status": "FAILED"}}}` + "\n" + `{"testRunFinished"`
	result = against(t, shop(t, "features/"), saved(t, strings.Replace(read(t, "cucumber-js.ndjson"), `{"testRunFinished"`, hook, 1)))
	assert.Equal(t, []string{"in the report, a run-level hook has failed"}, result.Faults)
	assert.False(t, result.Same())

	behave := `[{"location": "a.feature:1", "status": "hook_error", "elements": [
		{"name": "One", "location": "a.feature:2", "status": "passed", "steps": [{"result": {"status": "passed"}}]}]}]`
	result = against(t, runOf(t, "a.feature", one), saved(t, behave))
	assert.Equal(t, 1, result.Alike)
	assert.False(t, result.Same())
}
