//go:build unix

package acceptance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"syscall"

	"github.com/cucumber/godog"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/internal/testbed"
)

const password = "correct horse battery"

var invitationLink = regexp.MustCompile(`http\S+/join#(\S+)`)

// startServer starts a coordinator, and makes <server> stand for its URL. The first has the administrator ada, whose token commands use.
func (w *world) startServer(flags string, env ...string) {
	listen := strings.TrimPrefix(w.vars["server"], "http://")
	if listen == "" {
		// Its port must be free again at a restart, so it is not one that the system gives out.
		listen = fmt.Sprint("127.0.0.1:", testbed.FixedPorts(w.t, 1))
	}
	w.server = w.start("stepmesh serve --listen "+listen+" --data server "+flags, env...)
	w.await("the coordinator serves", func() bool {
		require.True(w.t, w.server.running(), w.server)
		return strings.Contains(w.server.stdout.String(), "Stepmesh is at")
	})
	if w.vars["server"] == "" {
		w.vars["server"] = "http://" + listen
		w.env = append(w.env, "XDG_CONFIG_HOME="+w.path("config"), "STEPMESH_TOKEN="+w.join("ada", invitationLink.FindStringSubmatch(w.server.stdout.String())[1]))
	}
}

// join makes an account, and makes <NAME> stand for its token.
func (w *world) join(name, code string) string {
	w.vars[name] = w.must("", "AccountService/Join", object{"code": code, "name": name, "password": password}).text("secret")
	return w.vars[name]
}

func (w *world) addUser(name string) {
	w.join(name, w.must("ada", "AccountService/InviteUser", nil).text("invitation.code"))
}

// object is JSON, as curl would send and get it.
type object map[string]any

func (o object) get(path string) any {
	var value any = map[string]any(o)
	for name := range strings.SplitSeq(path, ".") {
		inner, _ := value.(map[string]any)
		value = inner[name]
	}
	return value
}

func (o object) text(path string) string {
	text, _ := o.get(path).(string)
	return text
}

func (o object) number(path string) int {
	n, _ := o.get(path).(float64)
	return int(n)
}

func (o object) list(path string) (all []object) {
	items, _ := o.get(path).([]any)
	for _, item := range items {
		all = append(all, item.(map[string]any))
	}
	return all
}

func (o object) String() string {
	encoded, _ := json.Marshal(o)
	return string(encoded)
}

func (w *world) send(user, method, path string, body io.Reader, headers ...string) (*http.Response, []byte) {
	request, err := http.NewRequest(method, w.vars["server"]+path, body)
	require.NoError(w.t, err)
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	if w.vars[user] != "" {
		request.Header.Set("Authorization", "Bearer "+w.vars[user])
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := (&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}).Do(request)
	require.NoError(w.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(w.t, err)
	return response, content
}

// call returns "ok", or the code of the refusal.
func (w *world) call(user, method string, request object) (code string, answer object) {
	if request == nil {
		request = object{}
	}
	response, content := w.send(user, http.MethodPost, "/stepmesh.api.v1."+method, bytes.NewReader([]byte(request.String()))) //nolint:bodyclose // send does.
	require.NoError(w.t, json.Unmarshal(content, &answer), string(content))
	if response.StatusCode == http.StatusOK {
		return "ok", answer
	}
	return answer.text("code"), answer
}

func (w *world) must(user, method string, request object) object {
	w.t.Helper()
	code, answer := w.call(user, method, request)
	require.Equal(w.t, "ok", code, "%s: %v\n%s", method, answer, w.server)
	return answer
}

func (w *world) awaitRun(run any) object {
	var summary object
	w.await(fmt.Sprint("run ", run, " has finished"), func() bool {
		summary = w.must("ada", "RunService/GetRun", object{"run": run})
		return summary.get("summary.run.finished") != nil
	})
	return summary
}

// shared starts a coordinator of some probe teams, with the project shop, which commands then use.
func (w *world) shared(config string, teams ...string) {
	for _, team := range teams {
		if w.teams[team] == nil {
			w.probe(team)
		}
	}
	w.write("server.yaml", w.expand("teams: [<"+strings.Join(teams, ">, <")+">]\n"+config))
	w.startServer("--config server.yaml")
	w.must("ada", "ProjectService/CreateProject", object{"name": "shop"})
	w.env = append(w.env, "STEPMESH_SERVER="+w.vars["server"], "STEPMESH_PROJECT=shop")
}

func (w *world) stopServer() {
	require.NoError(w.t, w.server.command.Process.Signal(syscall.SIGTERM))
	w.await("the coordinator has stopped", func() bool { return !w.server.running() })
	require.Zero(w.t, w.server.status(), w.server)
}

func coordinatorSteps(sc *godog.ScenarioContext, w *world) {
	sc.Step(`^a coordinator serves teams? (.+)$`, func(teams string) { w.shared("", strings.Split(teams, " and ")...) })
	sc.Step(`^a coordinator of teams? (.+) has the configuration:$`, func(teams string, doc *godog.DocString) {
		w.shared(doc.Content+"\n", strings.Split(teams, " and ")...)
	})
	sc.Step(`^the coordinator is killed$`, func() { w.server.kill() })
	sc.Step(`^the coordinator is told to stop$`, func() {
		require.NoError(w.t, w.server.command.Process.Signal(syscall.SIGTERM))
		w.await("the coordinator is not ready", func() bool {
			response, _ := w.send("", http.MethodGet, "/readyz", nil) //nolint:bodyclose // send does.
			return response.StatusCode == http.StatusServiceUnavailable
		})
	})
	sc.Step(`^the coordinator has stopped$`, func() { require.Zero(w.t, w.finish(w.server).status(), w.server) })
	sc.Step(`^the coordinator is stopped$`, w.stopServer)
	sc.Step(`^the coordinator starts again$`, func() { w.startServer("--config server.yaml") })
	sc.Step(`^(\w+) has an account$`, w.addUser)
	sc.Step(`^commands are (\w+)'s$`, func(name string) { w.env = append(w.env, "STEPMESH_TOKEN="+w.vars[name]) })
	sc.Step("^(\\w+) calls (\\S+) with `(.*)`(?:, and gets (\\w+))?$", func(user, method, body, want string) {
		var request object
		require.NoError(w.t, json.Unmarshal([]byte(body), &request))
		code, answer := w.call(user, method, request)
		w.last = &process{}
		fmt.Fprint(&w.last.stdout, answer)
		require.Equal(w.t, cmp.Or(want, "ok"), code, answer)
	})
	sc.Step(`^scenario (\d+) of run (\d+) is in its hold (\d+)$`, w.awaitHold)
	sc.Step(`^run (\d+) finishes$`, func(run int) { w.awaitRun(run) })
}
