package overlap_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/overlap"
	stepv1 "github.com/stepmesh/stepmesh/proto/stepmesh/step/v1"
)

func verdict(a, b string) string {
	pairs := overlap.Find(catalogtest.New(catalogtest.Manifest("one", a), catalogtest.Manifest("two", b)), "")
	if len(pairs) == 0 {
		return "apart"
	}
	if pairs[0].Sentence == "" {
		return "undecided"
	}
	return pairs[0].Sentence
}

func TestPairs(t *testing.T) {
	for _, c := range [][3]string{
		{"the account is credited with {int} euros", "the account is {word} with {int} euros", "the account is credited with 1 euros"},
		{"it costs {int}", "it costs {float}", "it costs 1"},
		{"it costs {int}", "it costs {string}", "apart"},
		{"{word} pays", "{word} pays again", "apart"},
		{"I say {}", "{} twice", "I say twice"},
		{"I have {int} cucumber(s)", "I have/had 2 cucumbers", "I have 2 cucumbers"},
		{`^(?i)straße \p{Greek}$`, `^STRAßE [α-γ]$`, "STRAßE α"},
		{`pays\b.*$`, "she paysx", "apart"},
		{`^a\s*$`, `^a +$`, "apart"},
		{`^I pay (?!myself)(\w+)$`, "I pay {word}", "I pay x"},
		{`^I pay (?!myself)(\w+)$`, "I pay myself", "undecided"},
		{`^I pay (?!myself)(\w+)$`, "I owe {word}", "apart"},
		{`^(?!I pay [(|]$|I pay (?:me|us)$)I pay (.+)$`, `^I pay (me|us)$`, "apart"},
		{`^(?!I pay [(|]$|I pay (?:me|us)$)I pay (.+)$`, `^I pay (me|xx)$`, "undecided"},
		{`^(?!I pay me$)I pay (.+)$`, "I pay me", "apart"},
		{`^(?!I pay me$)I pay (.+)$`, `^I pay me`, "undecided"},
		{`^(?!I pay me$)I owe (.+)$|^I pay (.+)$`, "I pay me", "I pay me"},
		{`^(?!I pay me$)?I pay (.+)$`, "I pay me", "I pay me"},
		{`^(\w+) pays \1$`, "Noor pays Jo", "undecided"},
		{`^(a{1,900}){1}(b{1,900})(c{1,900})(d{1,900})$`, "x", "undecided"},
	} {
		assert.Equal(t, c[2], verdict(c[0], c[1]), "%s and %s", c[0], c[1])
	}
}

func TestOnlyRivalsAreCompared(t *testing.T) {
	given := catalogtest.Manifest("one", "a")
	then := catalogtest.Manifest("two", "a")
	yielding := catalogtest.Manifest("two", "a")
	given.Patterns[0].KeywordType = stepv1.KeywordType_KEYWORD_TYPE_GIVEN
	then.Patterns[0].KeywordType = stepv1.KeywordType_KEYWORD_TYPE_THEN
	yielding.Patterns[0].YieldsTo = "one"
	assert.Empty(t, overlap.Find(catalogtest.New(given, then), ""))
	assert.Empty(t, overlap.Find(catalogtest.New(given, yielding), ""))
	assert.Empty(t, overlap.Find(catalogtest.New(catalogtest.Manifest("one", "{int}"), catalogtest.Manifest("one", "{float}")), ""))
	assert.Len(t, overlap.Find(catalogtest.New(catalogtest.Manifest("one", "{int}", "{float}")), ""), 1)
}

func randomRegex(random *rand.Rand, depth int) string {
	atoms := []string{"a", "b", "é", " ", "-", "[ab]", "[^a]", ".", `\w`, `\S`, `\b`, `\B`, "(?i:A)", "^", "$"}
	if depth == 0 {
		return atoms[random.IntN(len(atoms))]
	}
	x := randomRegex(random, depth-1)
	y := randomRegex(random, random.IntN(depth))
	return []string{x + y, x + y, y + x, "(" + x + "|" + y + ")", "(?:" + x + ")*" + y, y + "(" + x + ")+", "(" + x + ")?" + y, "(?:" + x + "){2}"}[random.IntN(8)]
}

func shortSentences() (sentences []string) {
	for level := []string{""}; len([]rune(level[0])) < 5; {
		var longer []string
		for _, stem := range level {
			for _, r := range "ab é-" {
				longer = append(longer, stem+string(r))
			}
		}
		level = longer
		sentences = append(sentences, slices.DeleteFunc(slices.Clone(level), func(s string) bool { return strings.TrimSpace(s) != s })...)
	}
	return sentences
}

func TestBruteForceAgrees(t *testing.T) {
	sentences := shortSentences()
	random := rand.New(rand.NewPCG(4, 0))
	var sources []string
	matched := map[string][]bool{}
	for len(sources) < 150 {
		source := []string{"^", "^", ""}[random.IntN(3)] + randomRegex(random, 1+random.IntN(3)) + "$"
		if random.IntN(5) == 0 {
			source = "^" + strings.TrimSuffix(source, "$")
		}
		if matched[source] == nil {
			sources = append(sources, source)
			re := regexp.MustCompile(source)
			for _, sentence := range sentences {
				matched[source] = append(matched[source], re.MatchString(sentence))
			}
		}
	}
	proved := map[[2]string]string{}
	for _, pair := range overlap.Find(catalogtest.New(catalogtest.Manifest("one", sources...)), "") {
		require.NotEmpty(t, pair.Sentence, "%s and %s: %s", pair.A.Source, pair.B.Source, pair.Why)
		require.Equal(t, strings.TrimSpace(pair.Sentence), pair.Sentence)
		require.True(t, regexp.MustCompile(pair.A.Source).MatchString(pair.Sentence) && regexp.MustCompile(pair.B.Source).MatchString(pair.Sentence))
		proved[[2]string{pair.A.Source, pair.B.Source}] = pair.Sentence
	}
	for i, a := range sources {
		for _, b := range sources[i+1:] {
			inA := matched[a]
			inB := matched[b]
			for k, sentence := range sentences {
				if inA[k] && inB[k] {
					require.NotEmpty(t, proved[[2]string{a, b}], "%s and %s both match %q", a, b, sentence)
					require.LessOrEqual(t, len([]rune(proved[[2]string{a, b}])), len([]rune(sentence)))
					break
				}
			}
		}
	}
	pairs := len(sources) * (len(sources) - 1) / 2
	assert.True(t, pairs/10 < len(proved) && len(proved) < pairs*9/10, "%d of %d pairs overlap, which tests too little", len(proved), pairs)
}

func TestAlike(t *testing.T) {
	var sets []string
	for _, set := range overlap.Alike(catalogtest.New(
		catalogtest.Manifest("one", "the user logs in", "the account is credited with {int} euros", "the order is paid", "money goes to {word}", "a list", "the lists", "status 404"),
		catalogtest.Manifest("two", "a user has logged in", "the user logs out", `^(\d+) euros are credited to the account$`, "the order is not paid",
			"money goes from {word}", "status 500"),
	)) {
		sets = append(sets, set[0].Source+" ~ "+set[1].Source)
	}
	assert.Equal(t, []string{
		"the user logs in ~ a user has logged in", `the account is credited with {int} euros ~ ^(\d+) euros are credited to the account$`,
	}, sets)
}

// realistic returns patterns in the shapes that step libraries have, over a small
// vocabulary so that they share most of their words, and the pairs that were planted among them.
func realistic(n int) (*catalog.Catalog, [][2]string) {
	random := rand.New(rand.NewPCG(5, 0))
	from := func(words string) string { all := strings.Fields(words); return all[random.IntN(len(all))] }
	shapes := []string{
		"the %s %s is %s", "the %s %s is %s with {int} euros", "{word} has a(n) %s %s that is %s", "{word} sees the %s %s %s for {string}",
		"{string} is the %s %s %s by {word}", "the {word} of the %s %s is %s to {float}", `^(\d+) %s %ss? (?:is|are) %s$`,
		`^(?i)the %s %s "([^"]*)" (?:is|was) %s$`, `^(\w+) finds the %s %s %s(?: on (\d{4}-\d\d-\d\d))?$`, `^the %s %s was %s because (.+)$`,
		"I have/get {int} %s %s(s) %s in {word}", `^(.+) gets the %s %s %s$`, `a %s %s gets %s today$`,
	}
	var sources []string
	var planted [][2]string
	for len(sources) < n {
		source := fmt.Sprintf(shapes[random.IntN(len(shapes))], from("new old open late first last small large foreign joint"),
			from("order account invoice parcel card loan refund claim policy ticket basket payment"),
			from("paid closed sent approved refused booked checked signed blocked renewed"))
		if slices.Contains(sources, source) {
			continue
		}
		sources = append(sources, source)
		if strings.HasSuffix(source, "{int} euros") && len(planted) < 25 && len(sources) < n {
			wider := strings.Replace(source, "{int} euros", "{float} {word}", 1)
			sources = append(sources, wider)
			planted = append(planted, [2]string{source, wider})
		}
	}
	manifests := make([]*stepv1.Manifest, 40)
	for team := range manifests {
		var own []string
		for i := team; i < n; i += len(manifests) {
			own = append(own, sources[i])
		}
		manifests[team] = catalogtest.Manifest(fmt.Sprint("team-", team), own...)
	}
	return catalogtest.New(manifests...), planted
}

func BenchmarkTwoThousandPatterns(b *testing.B) {
	var pairs []overlap.Pair
	c, planted := realistic(2000)
	for b.Loop() {
		pairs = overlap.Find(c, "")
	}
	proved := map[[2]string]bool{}
	for _, pair := range pairs {
		require.NotEmpty(b, pair.Sentence, pair.Why)
		proved[[2]string{pair.A.Source, pair.B.Source}] = true
		proved[[2]string{pair.B.Source, pair.A.Source}] = true
	}
	require.Len(b, planted, 25)
	for _, pair := range planted {
		require.True(b, proved[pair], pair)
	}
	b.ReportMetric(float64(len(pairs)), "overlaps")
}
