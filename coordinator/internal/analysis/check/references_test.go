package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog/catalogtest"
)

func TestMistypedReferences(t *testing.T) {
	c := catalogtest.New(team("bank", "it says {string}"))
	for written, meant := range map[string]string{
		"${uuid}": "${new.uuid}", "${sesion.id}": "${session.id}", "${params.x}": "${param.x}",
		"${today+3}": "${date.today+3}", "${ new.word }": "${new.word}", "${randomInt}": "${new.number}",
	} {
		chosen := read(t, scenario(`it says "`+written+`"`))
		findings := check.Check(c, chosen).GetFindings()
		require.Equal(t, []string{"warning near-miss a.feature:3"}, summary(findings), written)
		assert.Contains(t, findings[0].GetAdvice(), meant)
		assert.Equal(t, summary(findings), summary(check.Slips(c, chosen.Plans())))
	}
	for _, fine := range []string{"${HOME}", "${RANDOM}", "${data.id}", "${env.HOME}", "${new.uuid.b}", "${date.today-1}", `\${date.getTime()}`} {
		assert.Empty(t, check.Check(c, read(t, scenario(`it says "`+fine+`"`))).GetFindings(), fine)
	}
	findings := check.Check(c, read(t, scenario(`it says "${new.wrod}"`))).GetFindings()
	assert.Equal(t, []string{"error unknown-value a.feature:3"}, summary(findings))
}
