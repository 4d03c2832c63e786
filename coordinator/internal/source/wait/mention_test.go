package wait_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/wait"
)

func TestANumberBeforeAWordWithNoLettersMentionsNothing(t *testing.T) {
	for _, text := range []string{`Noor pays 80 €`, `she buys 2 "red shoes"`, `3 - 1 is 2`, "5 \ufdd0"} {
		assert.Nil(t, bank(1).Mentioned(nil, text, ""), text)
	}
}

func TestAMentionIsAlwaysPartOfItsText(t *testing.T) {
	words := []string{"at", "om", "à", "by", "the", "2", "one", "€", "-", `"`, `"x"`, "'", ",", "\ufdd0", "é", "İ", "👟", "end", "of", "day", "End-of-day", "working", "days", "tomorrow", "18:00", ""}
	random := rand.New(rand.NewPCG(1, 2))
	mentions := 0
	for range 3000 {
		picked := make([]string, 1+random.IntN(6))
		for i := range picked {
			picked[i] = words[random.IntN(len(words))]
		}
		text := strings.Join(picked, " ")
		language := []string{"", "nl", "fr"}[random.IntN(3)]
		w, rest := wait.SplitMoment(text, language)
		if w != nil {
			require.NotPanics(t, func() { wait.LooksLikeMoment(w) }, text)
		}
		mention := bank(1).Mentioned(w, rest, language)
		if mention == nil {
			continue
		}
		mentions++
		require.True(t, mention.Start < mention.End && mention.End <= len(rest), text)
	}
	assert.Greater(t, mentions, 100)
}
