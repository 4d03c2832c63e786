package reference_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/plan"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/reference"
	"github.com/stepmesh/stepmesh/internal/testbed"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
	"github.com/stepmesh/stepmesh/registry/pattern"
)

var bank = func() *stepv1.Manifest {
	m := catalogtest.Manifest("bank", "pay {int} to {word}", "memo {string}", "fly {flight}", `^order is (open|closed)( now)?$`, "say {}", "pay everything")
	m.ParameterTypes = []*stepv1.ParameterType{{Name: "flight", RegularExpressions: []string{`([A-Z]{3})-([A-Z]{3})`}}}
	return m
}()

var teams = catalogtest.New(bank)

func values() *reference.Values {
	session := map[string]*stepv1.Value{}
	for key, value := range map[string]string{
		"order":   `{"id": "A1", "total": 9223372036854775807123, "price": 0.10, "lines": [{"sku": "boots"}], "state": "open"}`,
		"memo":    `"a \"b\" \\' ${param.tenant} \\"`,
		"a.b":     `"dotted"`,
		"route":   `"LHR-CDG"`,
		"trick":   `"everything"`,
		"nothing": `null`,
	} {
		session[key] = &stepv1.Value{Json: value}
	}
	return &reference.Values{Session: session, Parameters: map[string]*stepv1.Parameter{"tenant": {Value: "acme"}}}
}

func resolve(t *testing.T, step *recordv1.Step) (*stepv1.Step, error) {
	require.NoError(t, plan.New(teams).Bind(step))
	require.Len(t, step.Bindings, 1, step.Text)
	return values().Resolve(step)
}

func TestOnlyALentRowsColumnIsFoundInAnyLetterCase(t *testing.T) {
	row := &stepv1.Value{Json: `{"IBAN": "DE01", "Acct. no": "007"}`}
	v := reference.Values{Session: map[string]*stepv1.Value{"debtor": row, "order": row}, Lent: map[string]*recordv1.Lent{"debtor": {}}}
	for path, want := range map[string]string{"debtor.iban": "DE01", "debtor.IBAN": "DE01", "debtor.acct. no": "007", "debtor": row.GetJson()} {
		value, err := v.LookUp(reference.Reference{Source: "session", Path: path})
		require.NoError(t, err)
		assert.Equal(t, want, value)
	}
	_, err := v.LookUp(reference.Reference{Source: "session", Path: "order.iban"})
	assert.ErrorContains(t, err, `order has no field "iban"`)
}

func TestReferencesTakeTheirValues(t *testing.T) {
	for text, want := range map[string][]string{
		"pay ${session.order.total} to ${param.tenant}":                       {"9223372036854775807123", "acme"},
		"after 5 seconds pay 1 to ${param.tenant}/${session.order.id}":        {"1", "acme/A1"},
		"memo ${session.memo}":                                                {`a "b" \' ${param.tenant} \`},
		`memo "\"${session.order.lines.0.sku}\" for $${session.order.price}"`: {`"boots" for $0.10`},
		"order is ${session.order.state}":                                     {"open", ""},
		"say ${session.a.b} ${session.nothing} ${session.order.lines}":        {`dotted null [{"sku": "boots"}]`},
		`say ${HOME} ${session} \${session.memo} \\${param.tenant}`:           {`${HOME} ${session} ${session.memo} \acme`},
		"say " + pattern.Hole + " ${param.tenant}":                            {pattern.Hole + " acme"},
	} {
		step, err := resolve(t, &recordv1.Step{Text: text})
		require.NoError(t, err)
		var got []string
		for _, a := range step.Arguments {
			value, _ := pattern.Text(a)
			got = append(got, value)
		}
		assert.Equal(t, want, got)
	}
}

func TestAValueFillsTheGroupsOfACustomType(t *testing.T) {
	step, err := resolve(t, &recordv1.Step{Text: "fly ${session.route}"})
	require.NoError(t, err)
	assert.Equal(t, "fly LHR-CDG", step.Text)
	assert.Equal(t, "CDG", step.Arguments[0].Group.Children[1].GetValue())
	assert.EqualValues(t, 8, step.Arguments[0].Group.Children[1].Start)
}

func TestTablesAndDocStringsTakeValues(t *testing.T) {
	step, err := resolve(t, &recordv1.Step{
		Text: "say hi", DocString: &stepv1.DocString{Content: `{"id": "${session.order.id}"}`},
		Table: &stepv1.Table{Rows: []*stepv1.Row{{Cells: []string{"${param.tenant}", "${other}"}}}},
	})
	require.NoError(t, err)
	assert.JSONEq(t, `{"id": "A1"}`, step.DocString.Content)
	assert.Equal(t, []string{"acme", "${other}"}, step.Table.Rows[0].Cells)
}

func TestReferencesThatFail(t *testing.T) {
	for text, want := range map[string]string{
		"pay ${session.order.price} to x": `${session.order.price}: the value "0.10" does not fit {int}`,
		"order is ${param.tenant}":        `${param.tenant}: the value "acme" does not fit (open|closed)`,
		"say ${session.ordre.id}":         `${session.ordre.id}: the session has no key "ordre"; the nearest is "order"`,
		"say ${session.order.totl}":       `${session.order.totl}: order has no field "totl"; the nearest is "total"`,
		"say ${session.order.lines.1}":    `${session.order.lines.1}: order.lines is a list of 1, counted from 0, so it has no "1"`,
		"say ${param.tenent}":             `${param.tenent}: the run has no parameter "tenent"; the nearest is "tenant"`,
	} {
		_, err := resolve(t, &recordv1.Step{Text: text})
		assert.EqualError(t, err, want)
	}
}

func TestAValueNeverChangesTheOwner(t *testing.T) {
	step := &recordv1.Step{Text: "pay ${session.trick}"}
	require.NoError(t, plan.New(teams).Bind(step))
	assert.Empty(t, step.Bindings)
}

func FuzzResolve(f *testing.F) {
	for _, seed := range testbed.Mutations(2000, `memo "a ${session.memo} \${param.x}"`, "pay ${session.order.total} to é${param.tenant}",
		"after 1h order is ${session.order.state} now", "say \\\\${session.a.b}"+pattern.Hole) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		step := &recordv1.Step{Text: strings.ToValidUTF8(text, "")}
		if plan.New(teams).Bind(step) != nil || plan.Owner(step) == nil {
			return
		}
		resolved, err := values().Resolve(step)
		for _, a := range resolved.GetArguments() {
			require.NoError(t, err)
			require.True(t, strings.HasPrefix(resolved.Text[a.Group.Start:], a.Group.GetValue()), "%q in %q", a.Group.GetValue(), resolved.Text)
		}
	})
}
