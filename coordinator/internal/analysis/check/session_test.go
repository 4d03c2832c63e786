package check_test

import "testing"

func TestFindingsAboutKeysWithNames(t *testing.T) {
	bank := with(team("bank", "{string} has an account"), provides("account.<1>"))
	shop := with(team("shop", "{int} pairs go to {}"), needs("account.<2>"))
	post := team("post", "parcels leave for {}")
	all := manifests{bank, shop, post}
	const missing = "error missing-key a.feature:4"
	runExamples(t, map[string]example{
		"the same name":         {teams: all, feature: scenario(`"Noor" has an account`, "2 pairs go to Noor")},
		"dots and spaces":       {teams: all, feature: scenario(`"J. Doe" has an account`, "2 pairs go to J. Doe")},
		"another name":          {all, scenario(`"Noor" has an account`, "2 pairs go to Sam"), missing, `"account.Sam" before any step sets it; these would: Earlier steps set "account" for Noor.`},
		"the start of a name":   {all, scenario(`"Samira" has an account`, "2 pairs go to Sam"), missing, `"account.Sam"`},
		"an accent in two ways": {all, scenario("\"Zo\u00eb\" has an account", "2 pairs go to Zoe\u0308"), missing, "typed in two ways"},
		"an empty name":         {all, scenario(`"" has an account`), "error key-name a.feature:3", "is empty"},
		"an absent name": {
			teams: manifests{with(team("shop", `^goods leave(?: for (\w+))?$`), needs("account.<1>"))}, feature: scenario("goods leave"),
		},

		"the same fresh name":    {teams: all, feature: scenario(`"${new.word}" has an account`, "2 pairs go to ${new.word}")},
		"another fresh name":     {all, scenario(`"${new.word}" has an account`, "2 pairs go to ${new.word.b}"), missing, `"account.${new.word.b}"`},
		"a fresh name, and Sam":  {all, scenario(`"${new.word}" has an account`, "2 pairs go to Sam"), missing, `"account.Sam"`},
		"set for a parameter":    {teams: all, feature: scenario(`"${param.who}" has an account`, "2 pairs go to Sam")},
		"read for a parameter":   {teams: all, feature: scenario(`"Sam" has an account`, "${param.n} pairs go to ${param.who}")},
		"two parameters":         {teams: all, feature: scenario(`"${param.a}" has an account`, "2 pairs go to ${param.b}")},
		"a parameter, no holder": {all, scenario("2 pairs go to ${param.who}"), "error missing-key a.feature:3", "these would"},

		"in a reference":               {teams: all, feature: scenario(`"J. Doe" has an account`, "parcels leave for ${session.account.J. Doe.url}")},
		"another name in a reference":  {all, scenario(`"Noor" has an account`, "parcels leave for ${session.account.Sam.url}"), missing, `"account.Sam" before`},
		"no name in a reference":       {all, scenario(`"Noor" has an account`, "parcels leave for ${session.account}"), missing, "for Noor."},
		"a fresh name in a reference":  {teams: all, feature: scenario(`"${new.word}" has an account`, "parcels leave for ${session.account.${new.word}.url}")},
		"a parameter in a reference":   {teams: all, feature: scenario(`"Noor" has an account`, "parcels leave for ${session.account.${param.who}.url}")},
		"another fresh in a reference": {all, scenario(`"Noor" has an account`, "parcels leave for ${session.account.${new.word}.url}"), missing, `"account.${new.word}" before`},
		"a field of the plain key": {
			teams:   manifests{bank, post, with(team("vault", "it opens"), provides("account"))},
			feature: scenario("it opens", "parcels leave for ${session.account.url}"),
		},

		"provided by two teams, at two places": {
			teams: manifests{bank, with(team("shop", "{int} pairs go to {}"), provides("account.<2>"))},
			want:  "warning key-provided-twice bank.go:1", says: `"account.<1>"`,
		},
		"provided for one name by another team": {
			teams: manifests{bank, with(team("vault", "it opens"), provides("account.Noor"))},
			want:  "warning key-provided-twice bank.go:1", says: `"account.Noor"`,
		},
		"provided for a name each": {teams: manifests{
			shop, with(team("bank", "it pays"), provides("account.Sam")), with(team("vault", "doors open"), provides("account.Noor")),
		}},
		"an argument that the pattern lacks": {
			manifests{with(team("bank", "{word} pays"), needs("account.<2>"))}, scenario("Noor pays"), "error key-name bank.go:1", "the pattern has 1",
		},
	})
}
