package dataset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
)

func parse(source string) (*dataset.Set, error) {
	return dataset.Parse("accounts", []byte(source), dataset.Spec{File: "a.csv", Secret: []string{"PIN"}})
}

func cellsOf(set *dataset.Set) (all [][]string) {
	for _, row := range set.Rows {
		all = append(all, row.Cells)
	}
	return all
}

func TestEveryWayToSaveASheetGivesTheSameRows(t *testing.T) {
	const clean = "account,holder,note,pin\n007,\"Groß, Jürgen\",,0042\n8,'t Hart,a b,9911\n"
	const tabs = "account\tholder\tnote\tpin\r\n007\tGroß, Jürgen\t\t0042\r\n8\t't Hart\ta b\t9911\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabs)
	require.NoError(t, err)
	for name, source := range map[string]string{
		"clean":                  clean,
		"byte-order mark":        "\uFEFF" + clean,
		"old Mac":                strings.ReplaceAll(clean, "\n", "\r"),
		"no last line break":     strings.TrimSpace(clean),
		"tabs":                   tabs,
		"UTF-16":                 utf16,
		"semicolons":             "account;holder;note;pin\n007;Groß, Jürgen;;0042\n8;'t Hart;a b;9911\n",
		"named separator":        "sep=|\r\naccount|holder|note|pin\n007|Groß, Jürgen||0042\n8|'t Hart|a b|9911\n",
		"empty rows and columns": "\n,,,,,,\n,account,holder,,note,pin,\n,007,\"Groß, Jürgen\",,,0042,\n  \n,8,'t Hart,,a b,9911\n,,,,,,\n",
		"spaces":                 "account , holder, note, pin \n007, \"Groß, Jürgen\", , 0042\u00A0\n8, 't Hart, a\u00A0b, 9911\n",
		"separate accents":       strings.Replace(clean, "ü", "u\u0308", 1),
		"formulas":               "account,holder,note,pin\n=\"007\",\"Groß, Jürgen\",,\"=\"\"0042\"\"\"\n8,'t Hart,a b,=\"9911\"\n",
		"apostrophes":            "account,holder,note,pin\n'007,\"Groß, Jürgen\",,'0042\n8,'t Hart,a b,9911\n",
	} {
		set, err := parse(source)
		require.NoError(t, err, name)
		assert.Equal(t, []string{"account", "holder", "note", "pin"}, set.Columns, name)
		assert.Equal(t, []string{"pin"}, set.Secret, name)
		assert.Equal(t, [][]string{{"007", "Groß, Jürgen", "", "0042"}, {"8", "'t Hart", "a b", "9911"}}, cellsOf(set), name)
	}
}

func TestCellsKeepWhatOnlyLooksLikeSyntax(t *testing.T) {
	set, err := parse("account;\"limit,\ndaily\";name, first;pin\na;\"1;=\"\"x\"\"\";\"two\nlines\";'1E+15\nb;1.2505E+03;#1;u\u0308\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"account", "limit, daily", "name, first", "pin"}, set.Columns)
	assert.Equal(t, [][]string{{"a", `1;="x"`, "two\nlines", "1E+15"}, {"b", "1.2505E+03", "#1", "u\u0308"}}, cellsOf(set))
	assert.Equal(t, 5, set.Rows[1].Line)

	set, err = dataset.Parse("names", []byte("name\n\"Groß, Jürgen\"\nAnn\n"), dataset.Spec{})
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"Groß, Jürgen"}, {"Ann"}}, cellsOf(set))
}

func TestARowMayLackItsSecretBesideTextWithSeparators(t *testing.T) {
	set, err := parse("account;holder;limit;pin\nGroß, Jürgen;Groß, Jürgen;12,50;\nb;\"Weg 1; Hof\nUlm\";1|2;9911\nNew York;;;\n")
	require.NoError(t, err)
	assert.Len(t, set.Rows, 3)
}

func TestAFileThatCouldBeMisreadIsRefusedWithItsCauseAndNoSecret(t *testing.T) {
	const heading = "account,country,pin\n"
	var many strings.Builder
	for i := range dataset.MaxRows + 1 {
		fmt.Fprintf(&many, "%d,DE,4242\n", i)
	}
	for source, want := range map[string]string{
		"":                                       "a.csv: the file is empty",
		"PK\x03\x04\x00":                         "a.csv: the file is a workbook",
		heading + "J\xfcrgen,DE,4242\n":          "a.csv:2: the file is not UTF-8, but perhaps Windows-1252",
		"Accounts\n" + heading:                   "a.csv:2: the line has 3 cells, and line 1 names one column",
		"Accounts\naccount;pin\n":                "a.csv:2: the line has 2 cells, and line 1 names one column",
		"Accounts,,\n" + heading:                 "a.csv:1: column 2 has no name, and line 2 has a value in it",
		"a,DE,4242\nb,NL,4242\n":                 `a.csv:1: the configuration makes "PIN" secret, and no column has that name. The first line`,
		"account,pins\na,4242\n":                 `no column has that name; the nearest is "pins"`,
		"pin,account\n4242,a\n":                  "a.csv:1: the first column names the rows",
		"account,pin,Pin\na,4242,4242\n":         `two columns have the name "Pin"`,
		"a;b,pin\n1;2,4242\n":                    "Say which in a first line, as in sep=;",
		"sep=;\naccount;pin\na;4242\n;4242\n":    "a.csv:4: the row has no name",
		heading + "a,D,E,4242\n":                 "a.csv:2: the line has 4 cells, and line 1 has 3",
		heading + "a,4242\n":                     "a.csv:2: the line ends after 2 of 3 cells",
		heading + "a,\"DE,4242\nb,NL,4242\n":     "a.csv:2: a quote is not closed",
		heading + "a;DE;4242,,\na;DE;4242,,\n":   `a.csv:2: the cell in column "account" seems to hold several values`,
		heading + "\"a, DE, 4242\",,\n":          "seems to hold several values",
		heading + "a DE 4242,,\n":                "seems to hold several values",
		heading + "a\tDE,4242,\n":                "seems to hold several values",
		heading + "a,DE|4242,\n":                 `the cell in column "country" seems to hold several values`,
		heading + "a,\"DE,4242\",\n":             "seems to hold several values",
		"account;country;pin\na,DE,4242;;\n":     "seems to hold several values",
		heading + "a,\"DE,4242\nb,NL\",4242\n":   "a.csv:2: a quote here and one on line 3 make one row of several",
		heading + "a,DE,\"4242\nb,NL,4242\"\n":   "make one row of several",
		"account,pin,\"note\na,4242,x\"\n":       "a.csv:1: a quote here and one on line 2",
		heading + "a,DE,4.242E+15\n":             `a.csv:2: the cell in column "pin" is a number like 1.23E+15`,
		heading + "\"1,23457E+17\",DE,4242\n":    `a.csv:2: the cell in column "account" is a number like`,
		heading + "a,#REF!,4242\n":               "has a spreadsheet's error",
		heading + "a,\x1b[1mDE,4242\n":           "has a control character",
		heading + "a,DE,4242\na,NL,4242\n":       `a.csv:3: line 2 has the name "a" too`,
		heading + "007,DE,4242\n7,NL,4242\n":     `"7" is the same name as "007" on line 2`,
		heading + "a,DE,4242\n" + heading:        "a.csv:3: the line names the columns again",
		heading + "a,DE,4242\nTotal:,,4242\n":    "looks like a line of sums",
		heading + "\"a\nb\",DE,4242\n":           "its cell is one line",
		heading + strings.Repeat(",", 1<<20):     "a.csv:2: a row has up to 32 KiB",
		heading + strings.Repeat("\n", 9<<20):    "larger than the limit of 8 MiB",
		heading + many.String():                  "a.csv:100002: a set has up to 100000 rows",
		"pin" + strings.Repeat(",c", 200) + "\n": "a set has up to 200 columns",
	} {
		_, err := parse(source)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "242", want)
	}
}

func TestARowKeepsItsKeyWhenItsNameIsSavedOrTypedAnotherWay(t *testing.T) {
	for _, names := range [][2]string{{"NL91 ABNA 04", "nl91abna04"}, {"007", "7"}, {"000", "0"}, {"Jürgen", "JU\u0308RGEN\u200B"}} {
		assert.Equal(t, dataset.Key(names[0]), dataset.Key(names[1]))
		assert.Equal(t, dataset.Key(names[0]), dataset.Key(dataset.Key(names[0])))
	}
	for _, names := range [][2]string{{"70", "7"}, {"0a", "a"}, {"a-1", "a1"}, {"0", ""}} {
		assert.NotEqual(t, dataset.Key(names[0]), dataset.Key(names[1]))
	}
	set, err := parse("account,pin\nAcc 1,1\n")
	require.NoError(t, err)
	row, found := set.Row("acc1")
	assert.True(t, found)
	assert.Equal(t, "Acc 1", row.Name)
}

func TestAColumnWithACredentialsNameIsSecretUnasked(t *testing.T) {
	set, err := parse("user,Password,password changed at,API key,pin\nnoor,a,b,c,d\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"pin", "Password", "API key"}, set.Secret)
}
