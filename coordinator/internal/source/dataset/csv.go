package dataset

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
)

// record is a line of the file that has some text. Its cells are trimmed.
type record struct {
	line      int
	cells     []string
	separator string
}

// fault is what is wrong at a line. It never quotes a cell that may be secret.
type fault struct {
	line    int
	message string
}

func (f *fault) Error() string { return f.message }

func faultAt(line int, format string, args ...any) error {
	return &fault{line, fmt.Sprintf(format, args...)}
}

const (
	separators  = ",;\t"
	titleAdvice = "The first line must name the columns, with no title above it"
)

var (
	separatorLine = regexp.MustCompile(`^"?(?i:sep)=([,;\t|])"?[,;\t ]*\n`)
	quotedText    = regexp.MustCompile(`"[^"]*"`)
)

func decode(file string, data []byte) (string, error) {
	for _, signature := range []string{"PK\x03\x04", "\xD0\xCF\x11\xE0"} {
		if bytes.HasPrefix(data, []byte(signature)) {
			return "", fmt.Errorf(`%s: the file is a workbook; save its sheet as "CSV UTF-8"`, file)
		}
	}
	source, err := text.Decode(file, data)
	return text.PlainLineEnds(source), err
}

// readRecords takes the separator from a line such as sep=; or else from the columns' names.
func readRecords(source string) ([]record, error) {
	for i, line := range text.Lines(source) {
		if len(line) > MaxRowBytes {
			return nil, rowTooLarge(i + 1)
		}
	}
	if found := separatorLine.FindStringSubmatch(source); found != nil {
		return split("\n"+source[len(found[0]):], rune(found[1][0]))
	}
	switch used := separatorsInHeading(source); len(used) {
	case 0:
		return splitOneColumn(source)
	case 1:
		return split(source, used[0])
	default:
		return splitEvenly(source, used)
	}
}

func separatorsInHeading(source string) []rune {
	for line := range strings.Lines(quotedText.ReplaceAllString(source, "x")) {
		if trim(line) != "" {
			return slices.DeleteFunc([]rune(separators), func(r rune) bool { return !strings.ContainsRune(line, r) })
		}
	}
	return nil
}

// splitOneColumn does not take a title for the name of a column that has whole lines as its cells.
func splitOneColumn(source string) (records []record, err error) {
	for _, separator := range separators {
		records, err = split(source, separator)
		if err != nil {
			continue
		}
		for _, r := range records {
			if width(r.cells) > 1 {
				return nil, faultAt(r.line, "the line has %d cells, and line %d names one column. %s", width(r.cells), records[0].line, titleAdvice)
			}
		}
	}
	return split(source, ',')
}

// splitEvenly takes the one separator that gives all lines the same number of cells.
func splitEvenly(source string, candidates []rune) ([]record, error) {
	var readings [][]record
	for _, separator := range candidates {
		records, err := split(source, separator)
		uneven := func(r record) bool { return len(r.cells) != len(records[0].cells) }
		if err == nil && !slices.ContainsFunc(records, uneven) {
			readings = append(readings, records)
		}
	}
	if len(readings) != 1 {
		return nil, faultAt(1, "the cells may be parted by %q or by %q. Say which in a first line, as in sep=;", candidates[0], candidates[1])
	}
	return readings[0], nil
}

func split(source string, separator rune) ([]record, error) {
	reader := csv.NewReader(strings.NewReader(quoteFormulas(source, separator)))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	// With tabs, this would swallow empty cells.
	reader.TrimLeadingSpace = separator != '\t'
	var records []record
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		}
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, faultAt(parse.StartLine, `a quote is not closed, or stands inside a cell. A cell with a quote is written as "5"" disk"`)
		}
		if err != nil {
			return nil, err
		}
		for i, cell := range cells {
			cells[i] = trim(cell)
		}
		if width(cells) == 0 {
			continue
		}
		line, _ := reader.FieldPos(0)
		if len(records) > MaxRows {
			return nil, faultAt(line, "a set has up to %d rows; split it", MaxRows)
		}
		records = append(records, record{line, cells, string(separator)})
	}
}

// quoteFormulas makes CSV of a bare ="007", which exports write to keep a spreadsheet from dropping the zeros. It changes nothing that is CSV already.
func quoteFormulas(source string, separator rune) string {
	if !strings.Contains(source, `="`) {
		return source
	}
	bare := regexp.MustCompile(fmt.Sprintf(`(?m)(^|[%[1]c]) *="([^"\n%[1]c]+)"`, separator))
	return bare.ReplaceAllString(source, `$1"=""$2"""`)
}

// width counts cells up to the last one that is not empty.
func width(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

func trim(cell string) string { return strings.TrimFunc(cell, isBlank) }
