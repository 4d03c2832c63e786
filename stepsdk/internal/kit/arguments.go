package main

import (
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/stepsdk"
)

var argumentSamples = map[string]func(*team){
	"minimal": func(k *team) {
		k.Step("I have {int} cukes in my belly", func(t *step, n int) { require.Equal(t, 42, n) })
	},
	"cdata":                      func(k *team) { k.Step("I have {int} <![CDATA[cukes]]> in my belly", func(*step, int) {}) },
	"backgrounds":                orders("an action", "an outcome"),
	"rules-backgrounds":          orders("an action", "an outcome"),
	"multiple-features":          orders(),
	"multiple-features-reversed": orders(),
	"doc-strings": func(k *team) {
		k.Step("a doc string:", func(t *step, d stepsdk.DocString) { require.NotEmpty(t, d.Content) })
	},
	"regular-expression": func(k *team) {
		k.Step("^a (.*?)(?: and a (.*?))?(?: and a (.*?))?$", func(*step, string, *string, *string) {})
	},
	"examples-tables":                    func(k *team) { cucumbers(k, true) },
	"examples-tables-undefined":          func(k *team) { cucumbers(k, false) },
	"examples-tables-undefined-multiple": func(k *team) { cucumbers(k, false) },
	"rules":                              chocolate,
	"data-tables": func(k *team) {
		transposed := stepsdk.NewKey[stepsdk.Table]("transposed")
		k.Step("the following table is transposed:", func(t *step, table stepsdk.Table) { transposed.Set(t, table.Transpose()) })
		k.Step("it should be:", func(t *step, want stepsdk.Table) error { return want.Diff(get(t, transposed)) })
	},
	"parameter-types": func(k *team) {
		stepsdk.ParameterType(k, "flight", "([A-Z]{3})-([A-Z]{3})", func(airports ...string) ([]string, error) { return airports, nil })
		k.Step("{flight} has been delayed", func(t *step, airports []string) { require.Equal(t, []string{"LHR", "CDG"}, airports) })
	},
}

func get[V any](t *step, key stepsdk.Key[V]) V {
	value, err := key.Get(t)
	require.NoError(t, err)
	return value
}

func orders(more ...string) func(*team) {
	return func(k *team) {
		k.Step("an order for {string}", takeOne)
		passing(more...)(k)
	}
}

func cucumbers(k *team, shared bool) {
	count := stepsdk.NewKey[int]("count")
	friends := stepsdk.NewKey[int]("friends")
	k.Step("there are {int} cucumbers", count.Set)
	if shared {
		k.Step("there are {int} friends", friends.Set)
	}
	k.Step("I eat {int} cucumbers", func(t *step, n int) { count.Set(t, get(t, count)-n) })
	k.Step("I should have {int} cucumbers", func(t *step, n int) { require.Equal(t, n, get(t, count)) })
	if shared {
		k.Step("each person can eat {int} cucumbers", func(t *step, n int) { require.Equal(t, n, get(t, count)/(1+get(t, friends))) })
	}
}

func chocolate(k *team) {
	money := stepsdk.NewKey[int]("money")
	stocked := stepsdk.NewKey[bool]("stocked")
	sold := stepsdk.NewKey[bool]("sold")
	k.Step("the customer has {int} cents", money.Set)
	k.Step("there are chocolate bars in stock", func(t *step) { stocked.Set(t, true) })
	k.Step("there are no chocolate bars in stock", func(t *step) { stocked.Set(t, false) })
	k.Step("the customer tries to buy a {int} cent chocolate bar", func(t *step, price int) { sold.Set(t, get(t, stocked) && get(t, money) >= price) })
	k.Step("the sale should not happen", func(t *step) { require.False(t, get(t, sold)) })
	k.Step("the sale should happen", func(t *step) { require.True(t, get(t, sold)) })
}
