package paper

import (
	"slices"
	"strings"
)

const (
	columnGap = 4.0
	// maxColumns is how many fit beside each other. A wider table goes on below.
	maxColumns = 8
)

// Table writes rows under their header, which it repeats on each page. A header of nil is none.
func (p *Paper) Table(head, body Type, header []string, rows [][]string) {
	columns := len(header)
	if len(rows) > 0 {
		columns = len(rows[0])
	}
	for from := 0; from < columns; from += maxColumns {
		some := func(row []string) []string { return row[min(from, len(row)):min(from+maxColumns, len(row))] }
		t := table{Paper: p, head: head, body: body, header: some(header)}
		for _, row := range rows {
			t.rows = append(t.rows, some(row))
		}
		t.write()
	}
}

type table struct {
	*Paper
	head, body Type
	header     []string
	rows       [][]string
	widths     []float64
}

func (t *table) write() {
	t.measure()
	t.Keep(4 * t.body.leading())
	t.row(t.head, t.header, false)
	for _, row := range t.rows {
		t.row(t.body, row, true)
	}
	t.y += padding
}

// measure gives narrow columns what they need, and shares the rest out among the others.
func (t *table) measure() {
	columns := len(t.header)
	if len(t.rows) > 0 {
		columns = max(columns, len(t.rows[0]))
	}
	t.widths = make([]float64, columns)
	for i, row := range append([][]string{t.header}, t.rows...) {
		if i == 0 {
			t.use(t.head)
		} else {
			t.use(t.body)
		}
		for column, cell := range row {
			for line := range strings.Lines(cell[:min(len(cell), 1000)]) {
				t.widths[column] = max(t.widths[column], t.pdf.GetStringWidth(t.printable(strings.TrimSpace(line)))+columnGap+0.1)
			}
		}
	}
	room := pageWidth - t.Indent
	limit := 0.0
	for i, width := range slices.Sorted(slices.Values(t.widths)) {
		limit = min(width, room/float64(len(t.widths)-i))
		room -= limit
	}
	for i := range t.widths {
		t.widths[i] = min(t.widths[i], limit)
	}
}

func (t *table) row(style Type, cells []string, mayBreak bool) {
	t.use(style)
	columns := make([][]string, len(cells))
	height := 0
	for i, cell := range cells {
		columns[i] = t.wrap(cell, t.widths[i]-columnGap)
		height = max(height, len(columns[i]))
	}
	if !mayBreak {
		height = min(height, 6)
	}
	for line := range height {
		// A short row stays in one piece.
		together := 1
		if line == 0 {
			together = min(height, 5)
		}
		if mayBreak && t.y+float64(together)*style.leading() > bottom {
			t.NewPage()
			t.row(t.head, t.header, false)
			t.use(style)
		}
		x := margin + t.Indent
		for i, lines := range columns {
			if line < len(lines) {
				t.put(x, lines[line])
			}
			x += t.widths[i]
		}
		t.y += style.leading()
	}
	if len(t.header) > 0 {
		t.y += 0.6
		t.Rule()
		t.y += 0.6
	}
}
