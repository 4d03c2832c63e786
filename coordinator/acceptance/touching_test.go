//go:build unix

package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// sdk is OpenTelemetry's, for a component. It sends each span to an address at once.
func (w *world) sdk(name, otlp string) *sdktrace.TracerProvider {
	exporter, err := otlptracehttp.New(w.t.Context(), otlptracehttp.WithEndpoint(otlp), otlptracehttp.WithInsecure())
	require.NoError(w.t, err)
	return sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter), sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", name))))
}

// component serves HTTP, and sends its spans to an address. It calls another component, unless that is empty.
func (w *world) component(name, next, otlp string) string {
	provider := w.sdk(name, otlp)
	traced := []otelhttp.Option{otelhttp.WithTracerProvider(provider), otelhttp.WithPropagators(propagation.TraceContext{})}
	client := &http.Client{Transport: otelhttp.NewTransport(http.DefaultTransport, traced...)}
	server := httptest.NewServer(otelhttp.NewHandler(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		fmt.Fprint(answer, "{}")
		if next == "" {
			return
		}
		request, _ := http.NewRequestWithContext(r.Context(), http.MethodGet, next, nil)
		if response, err := client.Do(request); assert.NoError(w.t, err) {
			assert.NoError(w.t, response.Body.Close())
		}
	}), name, traced...))
	w.t.Cleanup(server.Close)
	return server.URL
}

func TestTouchingFindsAComponentHoweverDeep(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	otlp := fmt.Sprint("127.0.0.1:", testbed.FixedPorts(t, 1))
	deep := w.component("front", w.component("basket", w.component("stock", "", otlp), otlp), otlp)
	shallow := w.component("search", "", otlp)
	w.write("stepmesh.yaml", w.expand("teams: [<alpha>]\n"))
	feature := `Feature: Depths
  Scenario: Deep
    Given alpha posts "shoes" to %s
  Scenario: Shallow
    Given alpha posts "shoes" to %s
  Scenario: Silent
    Given alpha books nothing
  Scenario: Broken
    Given alpha posts "shoes" to %[2]s
    And alpha fails
`
	w.write("features/a.feature", fmt.Sprintf(feature, deep, shallow))
	first := w.mustRun(1, "stepmesh run --touching stock --label build=7 --otlp-listen "+otlp)
	assert.Equal(t, 4, strings.Count(first.stdout.String(), "Chosen because it has no trace yet."))
	assert.Contains(t, first.stderr.String(), `"stock" is no team, and has never sent a span`)

	const dry = "stepmesh run --dry-run --touching stock"
	second := w.mustRun(0, dry)
	assert.Contains(t, second.stderr.String(), "Touching stock: 3 of 4, with 2 that no trace rules out.")
	for _, want := range []string{
		"Deep  features/a.feature:2\n  Chosen because its trace in run 1 passed through stock.",
		"Silent  features/a.feature:6\n  Chosen because its trace in run 1 has no span of any component.",
		"Broken  features/a.feature:8\n  Chosen because its trace in run 1 ended early.",
	} {
		assert.Contains(t, second.stdout.String(), want)
	}
	const gate = "stepmesh gate --name Deep --name Shallow --touching "
	assert.Contains(t, w.mustRun(0, gate+"stock --label build=7").stdout.String(), "1 of 1 scenario passed")
	assert.Contains(t, w.mustRun(1, gate+"stock --label build=8").stdout.String(), "0 of 1 scenario passed")
	assert.Contains(t, w.mustRun(2, gate+"stok --label build=7").stderr.String(), `The nearest name is "stock"`)

	w.write("features/a.feature", fmt.Sprintf(feature, deep, deep))
	assert.Contains(t, w.mustRun(0, dry).stdout.String(), "Shallow  features/a.feature:4\n  Chosen because its steps, their owners or its hooks have changed since its trace in run 1.")
}

func TestTouchingFollowsALink(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	otlp := fmt.Sprint("127.0.0.1:", testbed.FixedPorts(t, 1))
	mailer := w.sdk("mailer", otlp).Tracer("")
	archive := w.sdk("archive", otlp).Tracer("")
	queue := serveOnLoopback(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		sender := propagation.TraceContext{}.Extract(t.Context(), propagation.HeaderCarrier(r.Header))
		ctx, consume := mailer.Start(t.Context(), "consume", trace.WithLinks(trace.LinkFromContext(sender)))
		_, file := archive.Start(ctx, "file")
		file.End()
		consume.End()
	}))
	w.write("stepmesh.yaml", w.expand("teams: [<alpha>]\n"))
	w.write("features/a.feature", journeys(`alpha posts "mail" to `+w.component("front", queue, otlp), `alpha posts "shoes" to `+w.component("search", "", otlp)))
	w.mustRun(0, "stepmesh run --otlp-listen "+otlp)
	for _, name := range []string{"mailer", "archive"} {
		chosen := w.mustRun(0, "stepmesh run --dry-run --touching "+name).stdout.String()
		assert.Contains(t, chosen, "features/a.feature:2\n  Chosen because its trace in run 1 passed through "+name+".")
		assert.NotContains(t, chosen, "shoes")
	}
}

func TestTouchingTrustsNoTraceThatMayHaveMetAMock(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.copyShop()
	const run = "stepmesh run features/buying.feature --name 'Too little|Each customer' --touching returns "
	w.mustRun(0, run+"--use inventory=slow")
	assert.Contains(t, w.mustRun(0, run).stdout.String(), "Chosen because its trace in run 1 was made with --use inventory=slow, which may be a mock.")
	assert.Contains(t, w.mustRun(0, run).stdout.String(), "1 scenario (1 passed)")
	assert.NotContains(t, w.mustRun(0, "stepmesh run features/buying.feature --name 'Too little' --touching orders").stderr.String(), "never sent a span")
}

func journeys(steps ...string) string {
	text := "Feature: Journeys\n"
	for _, step := range steps {
		text += fmt.Sprintf("  Scenario: %s\n    Given %[1]s\n", step)
	}
	return text
}

// booked returns what the ledger has got since the last time, in order.
func (w *world) booked() []string {
	entries := w.entries()
	require.NoError(w.t, os.RemoveAll(w.path("ledger")))
	slices.Sort(entries)
	return entries
}

func TestTouchingWorksInEveryCommandThatTakesTags(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.probe("alpha")
	w.probe("beta")
	w.probe("gamma")
	w.write("stepmesh.yaml", w.expand("teams: [<alpha>, <beta>, <gamma>]\n"))
	w.write("features/a.feature", journeys("alpha books own", "beta books other", `beta hands on "alpha books handed"`))
	w.mustRun(0, "stepmesh run")
	w.booked()

	run := w.mustRun(0, "stepmesh run --touching alpha")
	assert.Equal(t, []string{"alpha books handed", "alpha books own"}, w.booked())
	assert.Contains(t, run.stdout.String(), "Chosen because team alpha took part in it in run 1.")
	assert.Contains(t, run.stderr.String(), "alpha has never sent a span")
	assert.Contains(t, w.mustRun(2, "stepmesh run --touching gamma").stderr.String(), "no scenario of the selection touches gamma")
	assert.Contains(t, w.mustRun(2, "stepmesh run --touching gamma --shard 1/2").stderr.String(), "no scenario of the selection touches gamma")
	assert.Contains(t, w.mustRun(2, "stepmesh run --touching alpha --touching btea").stderr.String(), `"btea" is no team`)
	assert.Contains(t, w.mustRun(2, "stepmesh run --touching ''").stderr.String(), "takes the name of a team")
	assert.Empty(t, w.booked())
	assert.Contains(t, w.mustRun(0, "stepmesh run --touching alpha --shard 2/3").stderr.String(), "Touching alpha: 0 of 1 in this shard.")

	for _, command := range []string{"check", "owners", "history", "load --rate 10/s --for 200ms", "quarantine --until 1d --reason late"} {
		p := w.mustRun(0, "stepmesh "+command+" --touching alpha")
		assert.Regexp(t, `features/a.feature:2 +alpha books own +it has a step of team alpha`, p.stderr.String(), command)
		assert.NotContains(t, p.stdout.String()+p.stderr.String(), "beta books other", command)
		w.mustRun(2, "stepmesh "+command+" --touching alpah")
	}
}

func TestShardsThatSeeDifferentTracesRunEachScenarioOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha", "beta")
	w.write("stepmesh.yaml", w.expand("teams: [<alpha>, <beta>]\n"))
	w.write("features/a.feature", journeys("beta books 1", "alpha books 2", "alpha books 3", "beta books 4", "alpha books 5", "alpha books 6"))
	job := "stepmesh run --touching alpha --label build=7 --publish <server> --data %[1]s --shard %[1]s"
	// The first job's trace rules its first scenario out before the second job chooses.
	w.mustRun(0, fmt.Sprintf(job, "1/2"))
	w.mustRun(0, fmt.Sprintf(job, "2/2"))
	assert.Equal(t, []string{"alpha books 2", "alpha books 3", "alpha books 5", "alpha books 6", "beta books 1", "beta books 4"}, w.booked())
	assert.Contains(t, w.mustRun(0, "stepmesh gate --touching alpha --label build=7").stdout.String(), "4 of 4 scenarios passed")

	w.mustRun(0, "stepmesh run --touching alpha --publish <server> --data new")
	assert.Len(t, w.booked(), 4, "a job with a new record goes by the project's traces")
}

func TestTouchingWorksOnASharedCoordinator(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha", "beta")
	w.write("features/a.feature", journeys("alpha books <b>own</b>", "beta books other"))
	w.mustRun(0, "stepmesh push")
	w.mustRun(0, "stepmesh run --stored")
	w.booked()
	w.must("ada", "DefinitionService/SaveDefinition", object{"project": "shop", "definition": object{"name": "mine", "selection": object{"touching": []string{"alpha"}}}})
	for _, how := range []string{"--touching alpha", "--stored --touching alpha", "--definition mine"} {
		assert.Contains(t, w.mustRun(0, "stepmesh run "+how).stdout.String(), "Chosen because it has a step of team alpha.")
		assert.Equal(t, []string{"alpha books <b>own</b>"}, w.booked(), how)
	}
	w.mustRun(2, "stepmesh run --definition mine --touching beta")
	for _, command := range []string{"check --stored", "owners --stored", "history"} {
		assert.Contains(t, w.mustRun(0, "stepmesh "+command+" --touching alpha").stderr.String(), "Touching alpha: 1 of 2.", command)
	}

	b := w.browser()
	b.signIn("ada")
	b.open("/projects/shop/schedules")
	b.sees("main", "touching alpha")
	b.open("/projects/shop/run")
	b.fill("Touching", "alpah")
	b.sees("[data-problem]", `The nearest name is "alpha"`)
	b.fill("Touching", "alpha")
	b.click("alpha has never sent a span")
	b.sees("#touched", "alpha books <b>own</b>: it has a step of team alpha")
	b.inspect("choose-touching")
	b.click("Run 1 scenario")
	b.sees("h1", "passed")
	assert.Equal(t, []string{"alpha books <b>own</b>"}, w.booked())
	b.open("/runs/5/scenarios/0")
	b.sees("#remarks", "Chosen because it has a step of team alpha.")
}

// project makes a project of ada's with some files, in which the user job has a role, unless that is empty.
func (w *world) project(project, role string, files map[string]string) {
	if project != "shop" {
		w.must("ada", "ProjectService/CreateProject", object{"name": project})
	}
	if role != "" {
		w.must("ada", "ProjectService/SetMember", object{"project": project, "user": "job", "role": role})
	}
	for path, text := range files {
		w.must("ada", "FileService/ChangeFiles", object{"project": project, "changes": []object{{"path": path, "text": text}}})
	}
}

// pullRequest has a coordinator of the teams alpha and beta, and a job with its own build of alpha.
func pullRequest(t *testing.T, config string) *world {
	w := newWorld(t)
	w.shared(config, "alpha", "beta")
	w.addUser("job")
	w.probe("alpha.pr")
	w.write("stepmesh.yaml", w.expand("teams: [<alpha>, <beta>]\n"))
	w.vars["pr"] = w.vars["alpha.pr"]
	w.env = append(w.env, "STEPMESH_TOKEN="+w.vars["job"])
	return w
}

const pullRequestJob = "stepmesh run --stored --touching alpha --team <pr> --publish <server> "

func TestAJobRunsWhatTouchesItsBuildInEveryProject(t *testing.T) {
	t.Parallel()
	w := pullRequest(t, "")
	// The projects give the same path and the same sentence different meanings.
	w.project("shop", "ROLE_MEMBER", map[string]string{
		"a.feature": journeys("it begins", "beta books other"), "steps/own.steps": "Step: it begins\n  Given alpha books shop\n",
	})
	w.project("bank", "ROLE_MEMBER", map[string]string{
		"a.feature": journeys("it begins"), "own.steps": "Step: it begins\n  Given alpha books bank\n",
		"flow.bpmn": `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p"><task id="t" name="alpha books drawn"/></process></definitions>`,
		"sizes.cdt": "Model: Sizes\nCategories:\n  size: small, large\nScenario Outline: <size>\n  Given alpha books <size>\n",
	})
	w.project("depot", "ROLE_MEMBER", map[string]string{"a.feature": journeys("beta books depot")})
	w.project("apart", "", map[string]string{"a.feature": journeys("beta books apart")})
	for _, project := range []string{"shop", "depot", "apart"} {
		w.awaitRun(w.must("ada", "RunService/SubmitRun", object{"project": project}).get("summary.run.id"))
	}
	w.booked()

	assert.Contains(t, w.mustRun(0, pullRequestJob+"--dry-run").stdout.String(), "4 skipped")
	assert.Empty(t, w.booked())
	job := w.mustRun(0, pullRequestJob+"--label pr=7 -f junit:junit.xml -f html:all.html -f message:all.ndjson -f json:all.json -f pdf:all.pdf -f pretty:all.txt")
	for _, line := range w.ledger() {
		assert.Equal(t, "alpha.pr", line.Instance)
	}
	assert.Equal(t, []string{"alpha books bank", "alpha books drawn", "alpha books large", "alpha books shop", "alpha books small"}, w.booked())
	assert.Contains(t, job.stdout.String(), "bank  4 passed\nshop  1 passed\nAll that touches alpha has passed.")
	assert.Contains(t, w.read("all.txt"), "All that touches alpha has passed.")
	assert.Contains(t, w.read("junit.xml"), `tests="5" failures="0"`)
	var features []struct{ URI string }
	require.NoError(t, json.Unmarshal([]byte(w.read("all.json")), &features))
	assert.Equal(t, "[{bank/a.feature} {bank/flow.bpmn} {bank/sizes.cdt} {shop/a.feature}]", fmt.Sprint(features))
	for _, project := range []string{"shop", "bank"} {
		w.mustRun(0, "stepmesh gate --stored --touching alpha --label pr=7 --project "+project)
	}
	assert.Empty(t, w.must("ada", "RunService/ListRuns", object{"project": "depot", "label": "pr=7"}).list("runs"))

	w.mustRun(0, pullRequestJob+"--shard 1/2")
	w.mustRun(0, pullRequestJob+"--shard 2/2")
	assert.Len(t, w.booked(), 5)

	// A build that takes another team's step makes it ambiguous, in a project that had nothing to do with alpha.
	w.probe("alpha.greedy", `PROBE_PATTERNS=[{"Pattern": "beta books depot"}]`)
	greedy := w.mustRun(1, "stepmesh run --stored --touching alpha --publish <server> -f junit:junit.xml --team "+w.vars["alpha.greedy"])
	assert.Contains(t, greedy.stdout.String(), "depot  1 ambiguous\nshop   1 passed\nNot all that touches alpha has passed.")
	assert.Contains(t, w.read("junit.xml"), "ambiguous")
}

func TestAJobCountsWhatItCannotCheck(t *testing.T) {
	t.Parallel()
	w := pullRequest(t, "projects: [shop, viewed, private-name, slow, broken]\n")
	w.project("shop", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha books shop", "after 2 hours alpha books late")})
	w.project("slow", "ROLE_MEMBER", map[string]string{"a.feature": journeys("it sleeps"), "a.steps": "Step: it sleeps\n  Given after 1 day alpha books late\n"})
	w.project("viewed", "ROLE_VIEWER", map[string]string{"a.feature": journeys("alpha books viewed")})
	w.project("barred", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha books barred")})
	w.project("broken", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha books sound"), "b.feature": "Feature: B\n  Scenario: B\n    Given alpha books x\n  nonsense\n"})
	w.project("private-name", "", map[string]string{"private-file.feature": journeys("alpha books private-word", "alpha books private-too")})

	job := w.mustRun(1, pullRequestJob+"--max-wait 1m -f junit:junit.xml")
	assert.Equal(t, []string{"alpha books shop", "alpha books sound"}, w.booked())
	missed := []string{
		"2 scenarios of projects that you are not in",
		"1 scenario of project viewed, where you are only a viewer",
		"1 scenario of project barred, which may not use environment default",
		"1 scenario of project shop that may wait longer than 1m",
		"1 scenario of project slow that may wait longer than 1m",
		"the scenarios in files with faults, of project broken",
	}
	for _, line := range missed {
		assert.Contains(t, job.stdout.String(), "Not checked: "+line)
		assert.Contains(t, w.read("junit.xml"), "not checked: "+line)
	}
	assert.Contains(t, w.read("junit.xml"), `tests="3" failures="1"`)
	assert.NotContains(t, job.stdout.String()+job.stderr.String()+w.read("junit.xml"), "private")
	published := w.must("job", "RunService/ListRuns", object{"project": "shop"}).list("runs")[0]
	assert.Equal(t, true, published.get("progress.failed"))
	assert.Len(t, published.list("run.notChecked"), 1, "a project's run tells nothing of the others")

	allowed := w.mustRun(0, pullRequestJob+"--max-wait 1m --allow-unchecked")
	for _, line := range missed {
		assert.Contains(t, allowed.stdout.String(), "Not checked: "+line)
	}
	assert.Contains(t, allowed.stdout.String(), "has passed, with the exceptions above.")

	for _, name := range []string{"private-word", "nothing like it"} {
		found := w.must("job", "PipelineService/FindTouching", object{"selection": object{"touching": []string{"alpha"}, "names": []string{name}}})
		all := found.list("notChecked")
		hidden := all[len(all)-1]
		assert.Equal(t, "of projects that you are not in", hidden.get("reason"))
		assert.Equal(t, 2, hidden.number("scenarios"), "a filter tells nothing of a project that is hidden")
	}
}

func TestAJobThatChecksNothingDoesNotPass(t *testing.T) {
	t.Parallel()
	w := pullRequest(t, "")
	assert.Contains(t, w.mustRun(2, pullRequestJob).stderr.String(), "no stored scenario that the filters pick touches alpha")
	w.project("shop", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha books shop", "beta books other")})
	w.awaitRun(w.must("ada", "RunService/SubmitRun", object{"project": "shop"}).get("summary.run.id"))
	w.booked()
	for line, refusal := range map[string]string{
		"stepmesh run --stored --touching alpah --publish <server> --allow-unchecked": `The nearest name is "alpha"`,
		"stepmesh run --stored --touching alpha --team <pr>":                          "--publish URL",
		"stepmesh run --touching alpha --allow-unchecked":                             "--allow-unchecked is for",
		pullRequestJob + "a.feature":                                                  "leave the paths out",
		pullRequestJob + "-f rerun:rerun.txt":                                         "leave that format out",
	} {
		assert.Contains(t, w.mustRun(2, line).stderr.String(), refusal)
	}
	assert.Empty(t, w.booked())

	w.project("bank", "ROLE_MEMBER", map[string]string{"a.feature": "@prefer:nobody\n" + journeys("alpha books bank")})
	job := w.mustRun(2, pullRequestJob+"--allow-unchecked -f junit:junit.xml")
	assert.Equal(t, []string{"alpha books shop"}, w.booked(), "one project's fault does not stop the others")
	assert.Contains(t, job.stdout.String(), "Not checked: the scenarios of project bank, which could not be run here")
	assert.Contains(t, w.read("junit.xml"), `failures="1"`)
}

func TestAJobStartsItsOwnBuildForEachProject(t *testing.T) {
	t.Parallel()
	w := pullRequest(t, "")
	w.write("stepmesh.yaml", w.expand(`teams: [<beta>]
services:
  alpha:
    command: probe
    env: {PROBE_TEAM: alpha}
    ways:
      pr: {env: {PROBE_TEAM: alpha, PROBE_INSTANCE: pr}}
`))
	w.project("shop", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha books shop")})
	w.project("bank", "ROLE_MEMBER", map[string]string{"a.feature": journeys("alpha books bank", "alpha fails")})
	const job = "stepmesh run --stored --touching alpha --use alpha=pr --publish <server>"
	assert.Contains(t, w.mustRun(1, job).stdout.String(), "bank  1 passed, 1 failed\nshop  1 passed\n")
	assert.Equal(t, "pr", w.line("alpha books shop").Instance)
	assert.Contains(t, w.mustRun(1, job+" --fail-fast --allow-unchecked").stdout.String(), "Not checked: the scenarios of project shop, as the job stopped before it")
}

func TestATraceThatMayLackSpansRulesNothingOutWhereItIsPublished(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	w.write("stepmesh.yaml", w.expand("teams: [<alpha>]\n"))
	otlp := fmt.Sprint("127.0.0.1:", testbed.FixedPorts(t, 1))
	w.write("features/a.feature", journeys(
		`alpha posts "shoes" to `+w.component("stock", "", otlp), `alpha posts "shoes" to `+w.component("search", "", otlp), "alpha holds until exported"))
	w.background = w.start("stepmesh run --publish <server> --otlp-listen " + otlp)
	w.await("the last scenario has begun", func() bool { return len(w.entries()) > 0 })
	response, err := http.Post("http://"+otlp+"/v1/traces", "application/json", strings.NewReader(`{"resourceSpans": [`))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusBadRequest, response.StatusCode)
	w.write("exported", "")
	require.Zero(t, w.finish(w.background).status(), w.background)
	for _, where := range []string{"--server ''", "--publish <server>"} {
		dry := w.mustRun(0, "stepmesh run --dry-run --touching stock "+where)
		assert.Contains(t, dry.stdout.String(), "features/a.feature:4\n  Chosen because its trace in run 1 may have lost spans.", where)
	}
}

func TestACoordinatorChoosesByTheSpansThatItHasTaken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha")
	otlp := strings.TrimPrefix(w.vars["server"], "http://")
	deep := w.component("front", w.component("stock", "", otlp), otlp)
	w.write("features/a.feature", journeys(`alpha posts "shoes" to `+deep, `alpha posts "shoes" to `+w.component("search", "", otlp)))
	w.mustRun(0, "stepmesh run")
	w.await("the spans are in the index", func() bool {
		found := w.must("ada", "PipelineService/GetSightings", object{"project": "shop", "components": []string{"stock"}})
		return found.list("sightings")[0].get("heard") == true
	})
	dry := w.mustRun(0, "stepmesh run --dry-run --touching stock")
	assert.Contains(t, dry.stderr.String(), "Touching stock: 1 of 2.")
	assert.Contains(t, dry.stdout.String(), "Chosen because its trace in run 1 passed through stock.")
}
