package report

import (
	"cmp"
	"io"

	"github.com/stepmesh/stepmesh/coordinator/internal/report/paper"
)

const (
	ink  = 0x1b1f27
	soft = 0x575e6b
)

var (
	toneInks = map[string]int{"good": 0x16733d, "bad": 0xb92525, "doubt": 0x875700, "none": soft}

	bodyType  = paper.Type{Points: 9, Colour: ink}
	smallType = paper.Type{Points: 7.5, Colour: soft}
	cellType  = paper.Type{Points: 8, Colour: ink}
	codeType  = paper.Type{Face: paper.Mono, Points: 7, Colour: ink}
)

func heavy(points float64, colour int) paper.Type {
	return paper.Type{Face: paper.Bold, Points: points, Colour: colour}
}

func writePDF(w io.Writer, r Record) error {
	d, err := newEvidenceReport(r)
	if err != nil {
		return err
	}
	p := paper.New(d.Title, r.Run.GetFinished().AsTime(), smallType, r.meter.hold)
	p.Text(heavy(20, ink), d.Title)
	p.Text(heavy(12, toneInks[d.Verdict.Tone]), d.Verdict.Mark+" "+d.Verdict.Word)
	p.Text(bodyType, d.Counts)
	p.Skip(4)
	p.Table(bodyType, bodyType, nil, d.Facts)
	contents := part{Label: "Scenarios", Table: [][]string{{"Result", "Scenario", "At", "Took"}}}
	for _, c := range d.Contents {
		contents.Table = append(contents.Table, []string{c.Badge.Mark + " " + c.Badge.Word, c.Title, c.Place, c.Took})
	}
	for _, section := range append(d.Sections, contents) {
		p.Skip(4)
		p.Keep(25)
		p.Text(heavy(11, ink), section.Label)
		printContent(p, section)
	}
	p.NewPage()
	if err := d.chapters(func(c chapter) { printChapter(p, c) }); err != nil {
		return err
	}
	return p.Write(w)
}

func printChapter(p *paper.Paper, c chapter) {
	p.Indent = 0
	p.Keep(35)
	p.Bookmark(c.Badge.Mark + " " + c.Title)
	p.Text(heavy(12, ink), c.Title)
	p.Text(heavy(8.5, toneInks[c.Badge.Tone]), list(c.Badge.Mark+" "+c.Badge.Word, c.Took))
	for _, note := range append([]string{c.Place}, c.Notes...) {
		p.Text(smallType, note)
	}
	for _, e := range c.Steps {
		printEntry(p, e, 0)
	}
	p.Skip(9)
}

// maxIndent leaves room for the text of steps that lie deep.
const maxIndent = 40

// printEntry prints the steps of every composite step, since paper cannot be opened.
func printEntry(p *paper.Paper, e entry, indent float64) {
	p.Indent = indent
	p.Skip(1.5)
	p.Keep(14)
	p.Rule()
	p.Skip(1.5)
	if e.Heading != "" {
		p.Text(heavy(9, ink), e.Heading)
		return
	}
	p.Indent = indent + paper.MarkWidth
	p.Marked(heavy(9, toneInks[e.Badge.Tone]), e.Badge.Mark, heavy(9, ink), e.Title)
	p.Text(smallType, list(e.Badge.Word, labelled("at", cmp.Or(e.Element, e.Place)), labelled("team", e.Team), e.Timing))
	for _, part := range e.Parts {
		p.Skip(1)
		if part.Label != "" {
			p.Keep(14)
			p.Text(cellType, part.Label)
		}
		printContent(p, part)
	}
	for _, inner := range e.Inner {
		printEntry(p, inner, min(indent+paper.MarkWidth, maxIndent))
	}
}

func printContent(p *paper.Paper, content part) {
	switch {
	case content.Table != nil:
		p.Table(heavy(7.5, soft), cellType, content.Table[0], content.Table[1:])
	case content.File == nil:
		p.Block(codeType, Plain(content.Text))
	case !IsPicture(content.File) || !p.Picture(content.File.GetData()):
		p.Attach(cmp.Or(content.File.GetFileName(), "attachment"), content.File.GetData())
		p.Text(smallType, "The file is attached to this document.")
	}
}
