//go:build unix

package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

// awkwardSteps are hard to write a pattern or a name for in some runner.
var awkwardSteps = []string{
	`Given Noor's 2 pairs cost -12.5 euros in "size 39" and 'red'`,
	`When it says "a \"b\"" and ""`,
	`Then a (small) {cup} of tea/milk is at C:\users\new? 100% [sure] a|b *+`,
	"* `code` costs 5 $",
	`Given ^ points up`,
	`Given /a path/`,
	`Given return`,
	`Given 3000000000 or 1234567890123456789 or 12,50 or 1.2.3 on 2026-01-02`,
	`Given größe 007 とても 🙂`,
	`Given the user x${param.who} is "${param.who}" at ${param.who}`,
	`Then within 5 seconds [shop] the count is 3`,
	"Given these 2 rows:\n| a |\n| 1 |",
	"Given this text\n\"\"\"\nhello\n\"\"\"",
}

// pasteSnippets runs the awkward steps against a team that lacks them, and again with the code that was offered. write saves the team's steps.
func pasteSnippets(w *world, command, runner string, write func(code string)) {
	t := w.t
	feature := "Feature: Snippets\n"
	for _, step := range awkwardSteps {
		feature += "Scenario: One\n" + step + "\n"
	}
	w.write("features/a.feature", feature)
	w.write("features/b.feature", "# language: nl\nFunctionaliteit: Komma\nScenario: Een\nAls het 1.012,50 euro kost\n")
	w.write("stepmesh.yaml", fmt.Sprintf("services:\n  shop:\n    command: %q\n", command))
	const run = "stepmesh run --set who=Sam"
	scenarios := len(awkwardSteps) + 1

	write("")
	output := w.mustRun(1, run).stdout.String()
	require.Contains(t, output, fmt.Sprintf("%d scenarios (%[1]d undefined)", scenarios))
	found := regexp.MustCompile(`(?s)Team shop can take the undefined steps with this ` + runner + ` code:\n\n(.*)\n\n\d+ scenarios`).FindStringSubmatch(output)
	require.NotNil(t, found, output)
	assert.Contains(t, w.mustRun(1, "stepmesh check").stdout.String(), found[1])

	write(found[1])
	assert.Contains(t, w.mustRun(1, run).stdout.String(), fmt.Sprintf("%d scenarios (%[1]d pending)", scenarios), found[1])
}

// goModule starts from Stepmesh's own requirements, which keeps a test off the network.
func (w *world) goModule(name string) {
	const module = "github.com/stepmesh/stepmesh"
	w.write("go.mod", strings.Replace(fromCheckout(w.t, "go.mod"), module, name, 1)+
		"require "+module+" v0.0.0\nreplace "+module+" => "+testbed.Root()+"\n")
	w.write("go.sum", fromCheckout(w.t, "go.sum"))
}

func TestSnippetsForGoEndAsPending(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.goModule("example.com/shop")
	pasteSnippets(w, "./shop", "Go", func(code string) {
		w.write("main.go", `package main
import "github.com/stepmesh/stepmesh/stepsdk"
func main() {
team := stepsdk.NewTeam("shop")
team.Step("it works", func(*stepsdk.T) error { return nil })
`+code+"\nstepsdk.Main(team)\n}")
		w.mustRun(0, "go build .")
	})
}

func TestSnippetsForGodogEndAsPending(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.goModule("example.com/shop")
	pasteSnippets(w, "./shop", "godog", func(code string) {
		option := regexp.MustCompile(`godogsteps\.With.*`).FindString(code)
		w.write("main.go", `package main
import ("github.com/cucumber/godog"; "github.com/stepmesh/stepmesh/stepsdk"; "github.com/stepmesh/stepmesh/stepsdk/godogsteps")
func initialize(ctx *godog.ScenarioContext) {
ctx.Step("^it works$", func() {})
`+code+`
}
func main() {
team := stepsdk.NewTeam("shop")
godogsteps.Mount(team, initialize, `+option+`)
stepsdk.Main(team)
}`)
		w.mustRun(0, "go build .")
	})
}

// inCheckout runs a program in a folder of the checkout.
func inCheckout(t testing.TB, folder, program string, args ...string) {
	command := exec.Command(program, args...)
	command.Dir = filepath.Join(testbed.Root(), folder)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestFullSnippetsForBehaveEndAsPending(t *testing.T) {
	skipUnlessFull(t)
	w := newWorld(t)
	inCheckout(t, ".", ".ci/python", "pip", "install", "--quiet", "--target", w.path("host"), "./stepsdk/python")
	w.env = append(w.env, "PYTHONPATH="+w.path("host"))
	pasteSnippets(w, "host/bin/stepmesh-behave shop", "behave", func(code string) {
		w.write("features/steps/shop.py", "@given('it works')\ndef works(context): pass\n\n"+code+"\n")
	})
}

func TestFullSnippetsForCucumberJVMEndAsPending(t *testing.T) {
	skipUnlessFull(t)
	w := newWorld(t)
	inCheckout(t, "stepsdk/java", "mvn", "--batch-mode", "--quiet", "compile", "dependency:build-classpath", "-Dmdep.outputFile="+w.path("classpath"))
	classes := []string{"classes", filepath.Join(testbed.Root(), "stepsdk/java/target/classes")}
	for _, jar := range filepath.SplitList(w.read("classpath")) {
		// The host's own tests have several object factories, and a team has one.
		if !strings.Contains(jar, "cucumber-spring") {
			classes = append(classes, jar)
		}
	}
	w.env = append(w.env, "CLASSPATH="+strings.Join(classes, string(os.PathListSeparator)))
	pasteSnippets(w, "java io.github.stepmesh.Main --team shop --glue shop", "Cucumber-JVM", func(code string) {
		w.write("Steps.java", "package shop;\npublic class Steps {\n@io.cucumber.java.en.Given(\"it works\") public void works() {}\n"+code+"\n}")
		w.mustRun(0, "javac -encoding UTF-8 -g -d classes Steps.java")
	})
}

// installCucumberJS gives the world a project with the packed host, and with some more packages.
func (w *world) installCucumberJS(packages string) {
	for _, args := range [][]string{{"ci", "--silent"}, {"pack", "--silent", "--pack-destination", w.dir}} {
		inCheckout(w.t, "stepsdk/javascript", "npm", args...)
	}
	w.mustRun(0, "npm install --silent --no-audit --ignore-scripts --no-save ./stepmesh-cucumber-js-*.tgz "+packages)
}

func TestFullSnippetsForCucumberJSEndAsPending(t *testing.T) {
	skipUnlessFull(t)
	w := newWorld(t)
	w.write("package.json", "{}")
	w.installCucumberJS("@cucumber/cucumber@12.9.0 ts-node@10.9.2 typescript@5.9.3 @types/node@20")
	const start = "{ Given, When, Then } %s;\nGiven('it works', () => {});\n%s\n"
	pasteSnippets(w, "npx stepmesh-cucumber-js shop", "cucumber-js", func(code string) {
		w.write("features/steps.js", fmt.Sprintf("const "+start, "= require('@cucumber/cucumber')", code))
	})

	// ts-node checks the types.
	w.write("tsconfig.json", `{"compilerOptions": {"strict": true, "module": "nodenext", "skipLibCheck": true}}`)
	w.write("cucumber.json", `{"default": {"requireModule": ["ts-node/register"], "require": ["features/*.ts"]}}`)
	pasteSnippets(w, "npx stepmesh-cucumber-js shop", "cucumber-js", func(code string) {
		w.write("features/steps.ts", fmt.Sprintf("import "+start, "from '@cucumber/cucumber'", code))
	})
}

func TestTheWebAppShowsCodeForAnOwedStep(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.shared("", "alpha", "beta")
	w.write("features/a.feature", "Feature: F\n  Scenario: Owing\n    # owed by: beta\n    Given <b> has 3 cards\n")
	w.mustRun(0, "stepmesh push features")
	w.mustRun(1, "stepmesh run")
	const offer = "Team beta can take the step with this Go code"
	const code = `team.Step("<b> has {int} cards"`
	assert.Contains(t, w.mustRun(0, "stepmesh owners --stored").stdout.String(), code)
	b := w.browser()
	b.signIn("ada")
	for _, page := range []string{"/runs/1/scenarios/0", "/gaps", "/teams/beta"} {
		b.open(page)
		b.click(offer)
		b.sees(".snippet pre", code)
	}
	b.inspect("owed-step")
	b.open("/projects/shop/files/features/a.feature")
	b.line(4)
	// The catalog brings the teams, and suggestions that push the offer down.
	b.sees("#inspector select", "alpha")
	b.click(offer)
	b.sees("#inspector pre", code)
}
