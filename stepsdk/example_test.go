package stepsdk_test

import (
	"fmt"

	"github.com/stepmesh/stepmesh/stepsdk"
)

func Example() {
	price := stepsdk.NewKey[int]("price")

	team := stepsdk.NewTeam("orders", stepsdk.Contact("#orders"))
	team.Step("{word} has bought shoes for {int} euros", func(t *stepsdk.T, who string, euros int) {
		t.Logf("%s pays", who)
		price.Set(t, euros)
	})
	stepsdk.Main(team)
}

func ExampleTable_Diff() {
	want := stepsdk.Table{{"kind", "amount"}, {"refund", "80"}}
	fmt.Println(want.Diff(stepsdk.Table{{"kind", "amount"}, {"refund", "40"}}))
	// Output:
	// the tables differ (- missing, + not expected):
	//   | kind   | amount |
	// - | refund | 80     |
	// + | refund | 40     |
}
