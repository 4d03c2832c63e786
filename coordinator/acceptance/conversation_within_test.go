//go:build unix

package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const batchMapping = `team: batch
system: Shop
correlation: ref
carry: [ticket]
timeout: 2 seconds
data:
  the job is {word}: job
checks:
  it is {word}: state
  "it has had {n:int} looks or more": {looks: {$gte: <n>}}
mappings: {rest: rest}
channels:
  rest:
    url: %s
    headers: {Reply-To: "{inbox}/notices/{ref}"}
    participants:
      Clerk:
        sends:
          Look: {rest: "GET /{job}"}
          Search: {rest: "POST /{job}", repeatable: true}
          Start: {rest: "POST /{job}"}
          Close: {rest: "DELETE /closed-{ticket}"}
          Answer: {answers: Question}
        receives:
          Question: {rest: "POST /notices/{ref}/question"}
          State: {answers: Look, fields: &state {state: $.state, looks: $.looks, ticket: $.ticket}}
          Missing: {answers: Look, status: 404}
          Result: {answers: Search, fields: *state}
          Started: {answers: Start, fields: *state}
          Notice: {rest: "POST /notices/{ref}", fields: {state: $.state}}
`

const batchFeature = `Feature: Batch
  Scenario: A check polls
    Given the job is polled
    When Clerk sends "Look" to Shop
    Then Clerk receives "State" from Shop
    And within 60 seconds it is done
    And it has had 3 looks or more
    And Clerk sends "Close" to Shop
  Scenario: A reply is polled for
    Given the job is missing
    When Clerk sends "Look" to Shop
    Then within 60 seconds Clerk receives "State" from Shop
  Scenario: A round polls
    Given the job is searched
    When Clerk sends "Search" to Shop
    Then within 60 seconds the result is done
  Scenario: A payment is not sent twice
    Given the job is paid
    When Clerk sends "Start" to Shop
    Then Clerk receives "Started" from Shop
    And within 1 second it is done
  Scenario: A call comes after the timeout of a try
    Given the job is slow
    When Clerk sends "Start" to Shop
    Then within 60 seconds Clerk receives "Notice" from Shop
    And it is done
  Scenario: A wrong call is not passed over
    Given the job is twice
    When Clerk sends "Start" to Shop
    Then within 1 second the notice is done
  Scenario: A fault during a try is not forgotten
    Given the job is broken
    When Clerk sends "Start" to Shop
    And Clerk receives "Question" from Shop
    And Clerk sends "Answer" to Shop
    Then within 60 seconds Clerk receives "Notice" from Shop
`

const batchSteps = `Step: the result is done
  Then Clerk receives "Result" from Shop
  And it is done

Step: the notice is done
  Then Clerk receives "Notice" from Shop
  And it is done
`

// batchShop has each job done at the third look.
type batchShop struct {
	mu    sync.Mutex
	looks map[string]int
}

func (s *batchShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	job := r.URL.Path[1:]
	s.mu.Lock()
	s.looks[job]++
	looks := s.looks[job]
	s.mu.Unlock()
	call := func(path, state string) {
		response, err := http.Post(r.Header.Get("Reply-To")+path, "application/json", strings.NewReader(`{"state": "`+state+`"}`))
		if err == nil {
			_ = response.Body.Close()
		}
	}
	state := "done"
	if looks < 3 {
		state = "open"
	}
	switch {
	case job == "slow":
		time.AfterFunc(3*time.Second, func() { call("", "done") })
	case job == "broken":
		call("/question", "open")
		time.AfterFunc(3*time.Second, func() { call("", "done") })
		time.Sleep(500 * time.Millisecond)
		w.WriteHeader(http.StatusBadGateway)
	case job == "twice":
		call("", "wrong")
		call("", "done")
	case job == "missing" && state == "open":
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = fmt.Fprintf(w, `{"state": %q, "looks": %d, "ticket": %[1]q}`, state, looks)
}

func TestWithinInAConversation(t *testing.T) {
	t.Parallel()
	shop := &batchShop{looks: map[string]int{}}
	server := httptest.NewServer(shop)
	t.Cleanup(server.Close)
	w := newWorld(t)
	w.write("mapping.yaml", fmt.Sprintf(batchMapping, server.URL))
	w.write("batch.feature", batchFeature)
	w.write("batch.steps", batchSteps)
	w.serve("batch", "stepmesh-messaging mapping.yaml")

	verdicts := w.verdicts(1, "batch.feature --team <batch>")
	for _, name := range []string{"A check polls", "A reply is polled for", "A round polls", "A call comes after the timeout of a try"} {
		assert.Contains(t, verdicts, name)
		assert.Empty(t, verdicts[name], name)
	}
	assert.Contains(t, verdicts["A payment is not sent twice"], `"Start" is not sent again`)
	assert.Contains(t, verdicts["A wrong call is not passed over"], `state: expected "done", actual "wrong"`)
	assert.Contains(t, verdicts["A fault during a try is not forgotten"], "Its status is 502")
	shop.mu.Lock()
	defer shop.mu.Unlock()
	assert.Equal(t, map[string]int{"polled": 3, "closed-done": 1, "missing": 3, "searched": 3, "paid": 1, "slow": 1, "twice": 1, "broken": 1}, shop.looks)
}
