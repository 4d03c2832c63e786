package environments

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/dataset"
)

// accountsFile returns a set's file that never waits, and the way to write it.
func accountsFile(t *testing.T) (*dataFile, func(string)) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "accounts.csv")
	f := &dataFile{name: "accounts", path: path, spec: dataset.Spec{File: "accounts.csv"}, sleep: func(time.Duration) {}}
	return f, func(source string) {
		require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
		// However slow the test is, the file has only just been written.
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
	}
}

func TestASetFollowsItsFile(t *testing.T) {
	f, write := accountsFile(t)
	_, err := f.current()
	require.EqualError(t, err, "accounts.csv: the file of test data accounts cannot be read: no such file or directory")

	write("account,pin\na,1111\n")
	first, err := f.current()
	require.NoError(t, err)
	write("account,pin\na,1111\n")
	same, _ := f.current()
	assert.Same(t, first, same)

	write("account,pin\na,2222\n")
	changed, err := f.current()
	require.NoError(t, err)
	assert.Equal(t, "2222", changed.Rows[0].Cells[1])
	assert.Equal(t, "1111", first.Rows[0].Cells[1])

	for broken, want := range map[string]string{"account,pin\na\n": "ends after 1 of 2 cells", "": "is empty", "account,pin\na,22": "stops in the middle of a line"} {
		write(broken)
		set, err := f.current()
		require.ErrorContains(t, err, want)
		assert.Nil(t, set)
	}
	for _, whole := range []string{"account,pin\na,2222", "account,pin\na,22\nb,3\n", "account,pin\na,22\n"} {
		write(whole)
		_, err = f.current()
		require.NoError(t, err, whole)
	}
}

func TestAFileThatIsBeingWrittenIsReadWhenItIsWhole(t *testing.T) {
	f, write := accountsFile(t)
	write("account,pin\na,11")
	f.sleep = func(time.Duration) { write("account,pin\na,1111\n") }
	set, err := f.current()
	require.NoError(t, err)
	assert.Equal(t, "1111", set.Rows[0].Cells[1])

	n := 0
	f.sleep = func(time.Duration) {
		n++
		write(fmt.Sprintf("account,pin\na,%d", n))
	}
	f.sleep(0)
	_, err = f.current()
	require.ErrorContains(t, err, "is still being written")
}

func TestOnlyAProjectThatMayUseAnEnvironmentSeesItsSets(t *testing.T) {
	f, write := accountsFile(t)
	write("account\na\n")
	settings := config.Defaults()
	settings.Environments = map[string]config.Site{
		"acceptance": {Projects: config.List{"payments"}, TestData: map[string]config.DataSet{"accounts": {File: config.Text(f.path)}}},
	}
	rules := NewRules(settings)
	set, err := rules.TestDataFor("payments", "acceptance").Set("accounts")
	require.NoError(t, err)
	assert.Len(t, set.Rows, 1)
	for _, project := range []string{"shop", ""} {
		_, err = rules.TestDataFor(project, "acceptance").Set("accounts")
		require.ErrorIs(t, err, ErrReserved)
		assert.Empty(t, rules.TestDataFor(project, "acceptance").Names())
	}
	_, err = rules.TestData("acceptance").Set("acounts")
	require.EqualError(t, err, `environment acceptance has no test data "acounts"; the nearest is "accounts"`)
	_, err = rules.TestData("").Set("accounts")
	require.ErrorIs(t, err, dataset.ErrNoSet)
	assert.ErrorContains(t, err, "test-data: {accounts: {file: accounts.csv}}")
}
