//go:build unix

package acceptance

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

// callers holds a stranger, somebody outside the project, one of team alpha's people, a viewer and a member.
var callers = []string{"", "otto", "tess", "vic", "mem"}

const privateFeature = `Feature: Journeys
  Scenario: Of alpha
    Given alpha fails
  Scenario: Of beta
    Given beta books private-word
    And beta fails
`

// populated returns a coordinator with every kind of caller, and a project that has a file and the finished run 1.
func populated(t *testing.T) *world {
	w := newWorld(t)
	w.write("accounts.csv", "name,owner\nDE1,private-word\n")
	w.shared("test-data: {accounts: {file: accounts.csv}}", "alpha", "beta")
	for _, name := range callers[1:] {
		w.addUser(name)
	}
	w.must("ada", "AccountService/SetTeamPerson", object{"team": "alpha", "user": "tess"})
	w.must("ada", "ProjectService/SetMember", object{"project": "shop", "user": "vic", "role": "ROLE_VIEWER"})
	w.must("ada", "ProjectService/SetMember", object{"project": "shop", "user": "mem", "role": "ROLE_MEMBER"})
	w.write("features/a.feature", privateFeature)
	w.mustRun(0, "stepmesh push")
	w.mustRun(1, "stepmesh run --set tenant=private-word --label build=private-word")
	return w
}

func methods() (all []string) {
	protoregistry.GlobalFiles.RangeFilesByPackage("stepmesh.api.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				all = append(all, fmt.Sprint(service.Name(), "/", service.Methods().Get(j).Name()))
			}
		}
		return true
	})
	return all
}

// A letter for each caller: y is allowed, and the others are the code of the refusal.
var answers = map[rune]string{'y': "ok", 'u': "unauthenticated", 'n': "not_found", 'd': "permission_denied", 'f': "failed_precondition"}

type permission struct {
	method, want string
	request      object
}

func permissions() []permission {
	shop := object{"project": "shop"}
	run := object{"run": 1}
	with := func(base, more object) object {
		merged := maps.Clone(base)
		maps.Copy(merged, more)
		return merged
	}
	file := with(shop, object{"path": "features/a.feature"})
	return []permission{
		{"AccountService/SignIn", "yyyyy", object{"name": "otto", "password": password}},
		{"AccountService/Join", "nnnnn", object{"code": "guessed", "name": "eve", "password": password}},
		{"AccountService/GetSelf", "uyyyy", nil},
		{"AccountService/ChangePassword", "uyyyy", object{"oldPassword": password, "newPassword": password}},
		{"AccountService/CreateToken", "uyyyy", object{"name": "ci"}},
		{"AccountService/ListTokens", "uyyyy", nil},
		{"AccountService/SetTeamPerson", "udydd", object{"team": "alpha", "user": "tess"}},
		{"AccountService/ListUsers", "udddd", nil},
		{"AccountService/ListUsers", "uyyyy", object{"team": "alpha"}},
		{"AccountService/UpdateUser", "udddd", object{"name": "mem", "administrator": true}},
		{"AccountService/InviteUser", "udddd", object{"name": "ada"}},
		{"AccountService/ListEvents", "udddd", nil},
		{"AccountService/ListEvents", "unnyy", shop},
		{"ProjectService/CreateProject", "uyyyy", object{"name": "of-<caller>"}},
		{"ProjectService/ListProjects", "uyyyy", nil},
		{"ProjectService/GetProject", "unnyy", shop},
		{"ProjectService/ListMembers", "unnyy", shop},
		{"ProjectService/SetMember", "unndy", with(shop, object{"user": "<caller>", "role": "ROLE_MEMBER"})},
		{"ProjectService/InviteMember", "unndy", with(shop, object{"role": "ROLE_VIEWER"})},
		{"FileService/ListFiles", "unnyy", shop},
		{"FileService/GetFile", "unnyy", file},
		{"FileService/ListRevisions", "unnyy", file},
		{"FileService/ChangeFiles", "unndy", with(shop, object{"changes": []object{{"path": "b.feature", "text": ""}}})},
		{"FileService/MergeFile", "unnyy", file},
		{"DefinitionService/SaveDefinition", "unndy", with(shop, object{"definition": object{"name": "all"}})},
		{"DefinitionService/ListDefinitions", "unnyy", shop},
		{"DefinitionService/DeleteDefinition", "unndy", with(shop, object{"name": "all"})},
		{"DefinitionService/PreviewSchedule", "uyyyy", object{"schedule": object{"everyMinutes": 5}}},
		{"CatalogService/ListEnvironments", "uyyyy", nil},
		{"CatalogService/ListEnvironments", "unnyy", shop},
		{"CatalogService/ListSteps", "uyyyy", nil},
		{"CatalogService/Check", "unnyy", shop},
		{"CatalogService/Check", "uyyyy", object{"candidate": object{"team": "alpha", "patterns": []object{{"id": "1", "kind": 2, "source": ".*"}}}}},
		{"CatalogService/GetOwners", "unnyy", shop},
		{"CatalogService/GetOwners", "uyyyy", nil},
		{"CatalogService/ReviewFile", "uyyyy", object{"file": object{"path": "new.feature"}}},
		{"CatalogService/ExtractSteps", "unndy", with(shop, object{
			"file": object{"path": "new.feature", "text": "Feature:\nScenario:\nGiven alpha books a"}, "firstLine": 3, "lastLine": 3, "sentence": "it begins", "stepsPath": "new.steps",
		})},
		{"CatalogService/GetPublishedSteps", "unnnn", object{"team": "alpha", "pattern": "none"}},
		{"DataService/ListDataSets", "unnyy", shop},
		{"DataService/ListDataRows", "unnyy", with(shop, object{"set": "accounts"})},
		{"DataService/GiveBackRow", "unndy", with(shop, object{"set": "accounts", "row": "DE1"})},
		{"RunService/PreviewSelection", "unnyy", shop},
		{"RunService/ListFeatures", "unyyy", run},
		{"RunService/ListSources", "undyy", run},
		{"RunService/CutWait", "unddf", run},
		{"RunService/ContinueScenario", "unddf", object{"run": run["run"], "hold": 1}},
		{"InsightService/GetTrends", "unnyy", shop},
		{"RunService/DryRun", "unnyy", shop},
		{"RunService/ListRuns", "unnyy", shop},
		{"RunService/ListRuns", "uyyyy", object{"team": "alpha"}},
		{"RunService/ListRuns", "uyyyy", object{"team": "beta"}},
		{"RunService/GetRun", "unyyy", run},
		{"RunService/FollowRun", "unyyy", run},
		{"RunService/ListScenarios", "unyyy", run},
		{"RunService/GetScenario", "unyyy", with(run, object{"ordinal": 0})},
		{"RunService/GetScenario", "unnyy", with(run, object{"ordinal": 1})},
		{"RunService/GetReport", "undyy", with(run, object{"format": "pretty"})},
		{"InsightService/ListErrorGroups", "unyyy", run},
		{"InsightService/Diagnose", "unyyy", with(run, object{"ordinal": 0})},
		{"InsightService/Diagnose", "unnyy", with(run, object{"ordinal": 1})},
		{"InsightService/ListHistories", "unnyy", shop},
		{"InsightService/CompareRuns", "undyy", object{"first": 1, "second": 1}},
		{"InsightService/SetQuarantine", "unndy", with(shop, object{"key": "k", "reason": "r", "until": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)})},
		{"InsightService/ListQuarantines", "unnyy", shop},
		{"PipelineService/CheckGate", "unnyy", with(shop, object{"labels": object{"artifact": "v7"}})},
		{"PipelineService/FindTouching", "uyyyy", object{"selection": object{"touching": []string{"alpha"}}}},
		{"PipelineService/FetchProject", "unnyy", shop},
		{"PipelineService/GetSightings", "unnyy", with(shop, object{"components": []string{"alpha"}})},
		{"PipelineService/GetLoadReport", "undff", run},
		{"PipelineService/PublishResults", "unddf", run},
		{"PipelineService/PublishRun", "unndy", with(shop, object{"run": object{"uid": "u", "environment": "default", "timeZone": "UTC"}})},
		{"RunService/PinRun", "unddy", run},
		{"RunService/ReleaseRun", "unddy", run},
		{"RunService/CancelRun", "unddy", run},
		{"RunService/RerunFailed", "unddy", run},
		{"RunService/SubmitRun", "unndy", shop},
		{"ProjectService/DeleteProject", "unndf", shop},
		{"AccountService/RevokeToken", "unnnn", object{"id": 2}},
		{"AccountService/RevokeToken", "uyyyy", nil},
		{"AccountService/GetSelf", "uuuuu", nil},
	}
}

func TestEveryMethodHasARowOfPermissions(t *testing.T) {
	var tried []string
	for _, p := range permissions() {
		assert.Len(t, p.want, len(callers), p.method)
		tried = append(tried, p.method)
	}
	slices.Sort(tried)
	assert.ElementsMatch(t, methods(), slices.Compact(tried), "every call of the proto files needs a row in permissions")
}

func TestEveryMethodAsEveryKindOfCaller(t *testing.T) {
	t.Parallel()
	w := populated(t)
	for _, p := range permissions() {
		for i, caller := range callers {
			request := maps.Clone(p.request)
			for key, value := range request {
				if text, ok := value.(string); ok {
					request[key] = strings.ReplaceAll(text, "<caller>", caller)
				}
			}
			code, answer := w.call(caller, p.method, request)
			assert.Equal(t, answers[rune(p.want[i])], code, "%s %v as %q: %v", p.method, request, caller, answer)
			if i < 3 {
				assert.NotRegexp(t, "private-word|Of beta", answer.String(), "%s as %q", p.method, caller)
			}
			if i < 2 {
				assert.NotRegexp(t, `Of alpha|a\.feature`, answer.String(), "%s as %q", p.method, caller)
			}
		}
	}
}

func TestTheAPIIsGRPCTooAndItsListsArePaged(t *testing.T) {
	t.Parallel()
	w := populated(t)
	conn, err := grpc.NewClient(strings.TrimPrefix(w.vars["server"], "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	list := func(ctx context.Context, token string) (*apiv1.ListUsersResponse, error) {
		page := &apiv1.ListUsersResponse{}
		return page, conn.Invoke(ctx, "/stepmesh.api.v1.AccountService/ListUsers", &apiv1.ListUsersRequest{PageSize: 2, PageToken: token}, page)
	}
	_, err = list(t.Context(), "")
	assert.Equal(t, codes.Unauthenticated, status.Code(err))
	var names []string
	for token := ""; names == nil || token != ""; {
		page, err := list(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+w.vars["ada"]), token)
		require.NoError(t, err)
		for _, user := range page.Users {
			names = append(names, user.Name)
		}
		names = append(names, "|")
		token = page.NextPageToken
	}
	assert.Equal(t, "ada mem | otto tess | vic |", strings.Join(names, " "))

	_, junit := w.send("vic", http.MethodGet, "/api/runs/1/reports/junit", nil) //nolint:bodyclose // send does.
	assert.Contains(t, string(junit), `failures="2"`)
	assert.Equal(t, 1, w.must("tess", "RunService/GetRun", object{"run": 1}).number("summary.progress.total"))
	assert.Len(t, w.must("tess", "RunService/ListRuns", object{"team": "alpha"}).list("runs"), 1)
	w.must("ada", "AccountService/UpdateUser", object{"name": "mem", "disabled": true})
	for _, try := range []struct {
		user, method string
		request      object
	}{{"mem", "GetSelf", nil}, {"", "SignIn", object{"name": "mem", "password": password}}} {
		code, _ := w.call(try.user, "AccountService/"+try.method, try.request)
		assert.Equal(t, "unauthenticated", code)
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte{' '}, len(p))), nil }

func TestBadRequestsAreRefusedAndTheServerCarriesOn(t *testing.T) {
	t.Parallel()
	w := populated(t)
	for _, method := range methods() {
		for _, body := range []string{"", "{", "[]", `{"tagz": 1}`, "\xff\x00", strings.Repeat("[", 10_000)} {
			response, _ := w.send("ada", http.MethodPost, "/stepmesh.api.v1."+method, strings.NewReader(body)) //nolint:bodyclose // send does.
			assert.Equal(t, http.StatusBadRequest, response.StatusCode, "%s %.20q", method, body)
		}
		if code, answer := w.call("otto", method, nil); method != "AccountService/RevokeToken" {
			assert.NotEqual(t, "internal", code, "%s: %v", method, answer)
		} else {
			w.vars["otto"] = w.must("", "AccountService/SignIn", object{"name": "otto", "password": password}).text("secret")
		}
	}
	var bomb bytes.Buffer
	packer := gzip.NewWriter(&bomb)
	_, _ = io.CopyN(packer, zeros{}, 40<<20)
	require.NoError(t, packer.Close())
	const submit = "/stepmesh.api.v1.RunService/SubmitRun"
	_, answer := w.send("ada", http.MethodPost, submit, &bomb, "Content-Encoding", "gzip") //nolint:bodyclose // send does.
	assert.Contains(t, string(answer), "resource_exhausted")
	// The refusal comes before the body, which is never sent.
	assert.Contains(t, w.mustRun(0, "curl --silent --max-time 60 -X POST -H 'Content-Type: application/json' -H 'Content-Length: 9000000000' "+
		"-H 'Expect: 100-continue' -H 'Authorization: Bearer <ada>' <server>"+submit).stdout.String(), "larger than the limit of 32768 KiB")
	response, _ := w.send("", http.MethodPost, submit, strings.NewReader("{}"), "Cookie", "stepmesh-session="+w.vars["ada"], "Sec-Fetch-Site", "cross-site") //nolint:bodyclose // send does.
	assert.Equal(t, http.StatusForbidden, response.StatusCode)

	sent := func(text string) object {
		return object{"project": "shop", "selection": object{"files": []object{{"path": "a.feature", "text": text}}}}
	}
	path := func(path string) object {
		return object{"project": "shop", "changes": []object{{"path": path, "text": ""}}}
	}
	for _, c := range []struct {
		method, want string
		request      object
	}{
		{"RunService/SubmitRun", "larger than the limit of 8 MiB", sent(strings.Repeat("#", 9<<20))},
		{"RunService/SubmitRun", "more than 2000 steps", sent("Feature: A\nScenario: A\n" + strings.Repeat("Given a\n", 3000))},
		{"RunService/SubmitRun", "a.feature:1:1", sent("no Gherkin")},
		{"RunService/SubmitRun", "this coordinator allows 1000", object{"project": "shop", "settings": object{"parallel": 5000}}},
		{"RunService/SubmitRun", "from 0 to 10 years", object{"project": "shop", "settings": object{"teamWait": "-1s"}}},
		{"RunService/SubmitRun", "is not a time zone", object{"project": "shop", "settings": object{"timeZone": "../../etc/passwd"}}},
		{"RunService/SubmitRun", "no such file or folder", object{"project": "shop", "selection": object{"paths": []string{"../server.yaml"}}}},
		{"RunService/FollowRun", "not one that FollowRun gave", object{"run": 1, "cursor": "AAAA"}},
		{"RunService/ListRuns", "not one that this list gave", object{"pageToken": "!"}},
		{"FileService/ChangeFiles", "cannot be a path", path("../a.feature")},
		{"FileService/ChangeFiles", "cannot be a path", path(".git/a.feature")},
		{"FileService/ChangeFiles", "would be taken for a file", path("features/a.feature/b.feature")},
		{"FileService/ChangeFiles", "not a file of scenarios", path("stepmesh.yaml")},
	} {
		code, answer := w.call("mem", c.method, c.request)
		assert.Equal(t, "invalid_argument", code, c.want)
		assert.Contains(t, answer.text("message"), c.want)
	}
	var code string
	for range 6 {
		code, _ = w.call("", "AccountService/SignIn", object{"name": "vic", "password": "a wrong guess"})
	}
	assert.Equal(t, "resource_exhausted", code)
	w.mustRun(1, "stepmesh run")
	assert.NotContains(t, w.server.stderr.String(), `"level":"ERROR"`)
}
