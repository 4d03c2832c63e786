package dataset_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
)

func setOf(t *testing.T, name, file, source string) *dataset.Set {
	set, err := dataset.Parse(name, []byte(source), dataset.Spec{File: file})
	require.NoError(t, err)
	return set
}

// firstOf returns a loan of a set's first row.
func firstOf(set *dataset.Set) dataset.Taken {
	return dataset.Taken{Set: set.Name, Key: set.Rows[0].Key, Origin: set.Origin(set.Rows[0])}
}

const (
	namedRows    = "name,iban,country\nA,DE01,DE\nB,DE02,DE\n"
	numberedRows = "no,iban\n1,DE01\n2,DE02\n"
	alikeRows    = "code,value\nV1,10\nV2,10\n"
)

func TestAnEditThatGivesATakenRowAnotherNameIsNoticed(t *testing.T) {
	for name, edit := range map[string]struct{ before, after, says string }{
		"columns swapped":       {namedRows, "iban,name,country\nDE01,A,DE\nDE02,B,DE\n", `was "name" when it was lent, and is "iban" now`},
		"column put in front":   {alikeRows, "no,code,value\n1,V1,10\n2,V2,10\n", `was "code"`},
		"first column deleted":  {namedRows, "iban,country\nDE01,DE\n", `was "name"`},
		"other numbers first":   {"id\n1\n2\n", "no,id\n1,2\n2,1\n", `was "id"`},
		"numbers swapped":       {"id,no\n1,2\n2,1\n", "no,id\n2,1\n1,2\n", `was "id"`},
		"heading taken over":    {alikeRows, "code,old code,value\nX1,V1,10\n", `a.csv:2 has that name in column "old code"`},
		"row renamed":           {namedRows, "name,country,iban\nA-1,DE,DE01\n", "a.csv:2 has its cells under the name A-1"},
		"sorted and renumbered": {numberedRows, "no,iban\n1,DE02\n2,DE01\n", "a.csv:3 has its cells under the name 2"},
		"row above deleted":     {"no,iban\n2,DE02\n1,DE01\n", "no,iban\n1,DE02\n", "under the name 1"},

		"heading renamed":          {namedRows, "account,iban,country\nA,DE01,DE\n", ""},
		"heading and cell edited":  {namedRows, "account,iban,country\nA,DE01,NL\n", ""},
		"column added":             {numberedRows, "no,iban,count\n1,DE01,1\n2,DE02,1\n", ""},
		"sorted with its names":    {numberedRows, "no,iban\n2,DE02\n1,DE01\n", ""},
		"row deleted":              {alikeRows, "code,value\nV2,10\n", ""},
		"number deleted":           {"no,iban,count\n1,DE01,1\n2,DE02,1\n", "no,iban,count\n2,DE02,1\n", ""},
		"deleted, and new column":  {alikeRows, "no,code,value\n1,V2,10\n", ""},
		"replaced by several more": {"code,value\nV1,10\n", "code,value\nV2,10\nV3,10\n", ""},
	} {
		err := dataset.Sets{"a": setOf(t, "a", "a.csv", edit.after)}.CheckTaken("a", firstOf(setOf(t, "a", "a.csv", edit.before)))
		if edit.says == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, edit.says, name)
		}
	}
}

func TestATakenRowIsKnownInAnotherSet(t *testing.T) {
	old := setOf(t, "old", "here/a.csv", namedRows)
	for name, example := range map[string]struct {
		file, source string
		others       dataset.Sets
		known        bool
	}{
		"set renamed":                {"there/a.csv", namedRows, dataset.Sets{}, true},
		"set and file renamed":       {"b.csv", namedRows, dataset.Sets{}, true},
		"set renamed, cell edited":   {"a.csv", "name,iban\nA,NL01\n", dataset.Sets{}, true},
		"set renamed, columns moved": {"a.csv", "iban,name\nDE01,A\n", dataset.Sets{}, true},
		"names of sets swapped":      {"a.csv", namedRows, dataset.Sets{"old": setOf(t, "old", "b.csv", "name,city\nA,Ulm\n")}, true},
		"row moved":                  {"b.csv", namedRows, dataset.Sets{"old": setOf(t, "old", "a.csv", "name\nC\n")}, true},
		"another team's set":         {"b.csv", "name,city\nA,Ulm\n", dataset.Sets{}, false},
		"another team's file":        {"a.csv", alikeRows, dataset.Sets{}, false},
		"set beside it":              {"there/a.csv", "name,city\nA,Ulm\n", dataset.Sets{"old": old}, false},
	} {
		example.others["new"] = setOf(t, "new", example.file, example.source)
		err := example.others.CheckTaken("new", firstOf(old))
		if example.known {
			assert.ErrorContains(t, err, "stepmesh data give-back old a", name)
		} else {
			assert.NoError(t, err, name)
		}
	}
}

func TestAnOriginHasNothingOfASecret(t *testing.T) {
	assert.Equal(t, firstOf(setOf(t, "a", "a.csv", "name,city,password\nA,Ulm,one\n")), firstOf(setOf(t, "a", "a.csv", "name,city,password\nA,Ulm,two\n")))
}

func TestRunningNumbersAreARiskOnlyIfNothingElseTellsRowsApart(t *testing.T) {
	assert.Contains(t, setOf(t, "a", "a.csv", "no,country,password\n1,DE,x\n2,DE,y\n").NumberingRisk, "running numbers")
	assert.Empty(t, setOf(t, "a", "a.csv", numberedRows).NumberingRisk)
	assert.Empty(t, setOf(t, "a", "a.csv", alikeRows).NumberingRisk)
}
