package messaging_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
)

const mebibyte = 1 << 20

func TestTheLimitsOfFiles(t *testing.T) {
	t.Parallel()
	assert.Contains(t, refusal(t, edited(t, "team: trade", "#"+strings.Repeat("x", mebibyte)+"\nteam: trade")), "mapping.yaml is larger than the limit of 1 MiB")
	assert.Contains(t, refusal(t, edited(t, "</definitions>", strings.Repeat(" ", 16*mebibyte)+"</definitions>")), "shop.wsdl is larger than the limit of 16 MiB")
}

func TestTheLimitOfABody(t *testing.T) {
	t.Parallel()
	tooLarge := strings.Repeat("x", 16*mebibyte+1)
	b := newBench(t, replying(http.StatusOK, tooLarge))
	fails(t, b.scenario("rest").Try(sendsOrder), "the reply is larger than the limit of 16 MiB")

	announced, err := http.NewRequestWithContext(t.Context(), http.MethodPost, b.Inbox()+"/notices/R-1", strings.NewReader(tooLarge))
	require.NoError(t, err)
	announced.Header.Set("Expect", "100-continue")
	chunked, err := http.NewRequestWithContext(t.Context(), http.MethodPost, b.Inbox()+"/notices/R-1", io.MultiReader(strings.NewReader(tooLarge)))
	require.NoError(t, err)
	for _, r := range []*http.Request{announced, chunked} {
		response, err := http.DefaultClient.Do(r)
		require.NoError(t, err)
		assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
		require.NoError(t, response.Body.Close())
	}
}

func TestTheLimitOfKeptCalls(t *testing.T) {
	t.Parallel()
	b := newBench(t, accepting)
	large := strings.Repeat("x", 16*mebibyte)
	s, end := b.ending("rest")
	s.Step(`the reference is "R-1"`)
	require.Equal(t, "202", b.call("/notices/nobody", large), "a call of no scenario makes way for the others")
	for range 15 {
		require.Equal(t, "202", b.call("/notices/R-1", large))
	}
	assert.Equal(t, "503 256 MiB of calls are already waiting for their steps", b.call("/notices/R-1", large))
	assert.Contains(t, end(), `a call for this scenario is lost: "Notice" to Supplier was turned away`)
	assert.Equal(t, "202", b.call("/notices/R-2", large))
}

func TestTheLimitOfRows(t *testing.T) {
	t.Parallel()
	table := stepsdk.Table{{"item"}}
	for i := range 1000 {
		table = append(table, []string{fmt.Sprint("item ", i)})
	}
	b := newBench(t, passingOn)
	s := b.scenario("rest")
	s.Step("the lines are:", table)
	s.Step(sendsOrder)
	s.Step(supplierOrder)
	s.Step("it has the lines:", table)
	fails(t, s.Try("it has the lines:", table[:2]), "and 979 more differences\nin \"Order\"")
	fails(t, s.Try("the lines are:", append(slices.Clone(table), table[1])), "up to 1000 rows")

	assert.Regexp(t, "^400 .*more than the limit of 1000 rows", b.call("/supplier", `{"ref": "R-1", "lines": [`+strings.Repeat("{},", 1000)+`{}]}`))
	assert.Regexp(t, "^400 .*more than the limit of 1000 rows", b.call("/orders", order(strings.Repeat("<o:line/>", 1001))))
}

func TestTheLimitsOfDepthAndOfNodes(t *testing.T) {
	t.Parallel()
	nested := func(open, end string, depth int) string {
		return strings.Repeat(open, depth) + strings.Repeat(end, depth)
	}
	const tooDeep = "nested deeper than the limit of 100 levels"
	b := newBench(t, replying(http.StatusOK, nested("[", "]", 101)))
	assert.Equal(t, "202", b.call("/notices/R-1", nested("[", "]", 100)))
	assert.Contains(t, b.call("/notices/R-1", nested("[", "]", 101)), tooDeep)
	assert.Contains(t, b.call("/orders", order(nested("<a>", "</a>", 98))), tooDeep)
	fails(t, b.scenario("rest").Try(sendsOrder), tooDeep)
	assert.Contains(t, refusal(t, edited(t, "</definitions>", nested("<a>", "</a>", 100)+"</definitions>")), tooDeep)

	b = newBench(t, replying(http.StatusOK, envelope(strings.Repeat(`<a b="" c="" d=""/>`, 250_001))), "          Refusal: {answers: Order, fault: Refused, fields: {reason: reason}}\n          Trouble: {answers: Order, fault: any}\n", "", "  the reason is {string}: reason\n", "")
	fails(t, b.scenario("soap11").Try(sendsOrder), "more than the limit of 1000000 elements, attributes and texts")
}
