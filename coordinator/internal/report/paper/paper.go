// Package paper lays text, tables and pictures out on the pages of a PDF. Anything may be longer than a page.
package paper

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/dejavu/dejavusansbold"
	"codeberg.org/go-fonts/dejavu/dejavusansmono"
	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/text/unicode/norm"
)

// Lengths are in millimetres, on A4.
const (
	margin    = 18.0
	pageWidth = 210 - 2*margin
	bottom    = 297 - 20.0
	padding   = 1.5
)

// Face is a typeface.
type Face int

// The faces.
const (
	Regular Face = iota
	Bold
	Mono
)

var faces = [][]byte{dejavusans.TTF, dejavusansbold.TTF, dejavusansmono.TTF}

// Type is how text looks. Its colour is 0xRRGGBB.
type Type struct {
	Face   Face
	Points float64
	Colour int
}

func (t Type) leading() float64 { return t.Points * 0.5 }

// Paper is a document that is being written.
type Paper struct {
	pdf *fpdf.Fpdf
	// Indent is how far in from the margin things start.
	Indent   float64
	y        float64
	current  Type
	pictures int
	files    []fpdf.Attachment
	hold     func(bytes int) bool
}

// perShape is about how many bytes the library keeps for a line of text or a shape, beside the text.
const perShape = 60

// fits ends the document if it may not grow by some bytes. All of it is in memory, not yet compressed, until it is written.
func (p *Paper) fits(bytes int) bool {
	if !p.hold(bytes) {
		p.pdf.SetErrorf("the document is too large")
	}
	return p.pdf.Ok()
}

// New starts a document, whose pages have the title and their number at the foot. hold says whether it may grow.
func New(title string, made time.Time, foot Type, hold func(bytes int) bool) *Paper {
	p := &Paper{pdf: fpdf.New("P", "mm", "A4", ""), hold: hold}
	for face, font := range faces {
		p.pdf.AddUTF8FontFromBytes(fmt.Sprint("face", face), "", font)
	}
	p.pdf.SetTitle(title, true)
	p.pdf.SetCreationDate(made)
	p.pdf.SetModificationDate(made)
	p.pdf.SetAutoPageBreak(false, 0)
	p.pdf.SetFooterFunc(func() {
		defer p.use(p.current)
		p.use(foot)
		number := fmt.Sprint("page ", p.pdf.PageNo())
		p.pdf.Text(margin, bottom+9, p.printable(title))
		p.pdf.Text(margin+pageWidth-p.pdf.GetStringWidth(number), bottom+9, number)
	})
	p.use(foot)
	p.NewPage()
	return p
}

// Write ends the document.
func (p *Paper) Write(w io.Writer) error {
	p.pdf.SetAttachments(p.files)
	return p.pdf.Output(w)
}

// NewPage starts one.
func (p *Paper) NewPage() {
	p.pdf.AddPage()
	p.y = margin
}

// Keep starts a new page unless this one has so much room left.
func (p *Paper) Keep(height float64) {
	if p.y+height > bottom {
		p.NewPage()
	}
}

// Skip leaves some room.
func (p *Paper) Skip(height float64) { p.y += height }

// Bookmark lists this place beside the pages.
func (p *Paper) Bookmark(title string) { p.pdf.Bookmark(p.printable(title), 0, p.y) }

// Attach puts a file inside the document.
func (p *Paper) Attach(name string, content []byte) {
	if p.fits(len(content)) {
		p.files = append(p.files, fpdf.Attachment{Filename: fmt.Sprint(len(p.files)+1, "-", p.printable(name)), Content: content})
	}
}

// Rule draws a line across.
func (p *Paper) Rule() {
	if p.fits(perShape) {
		p.pdf.SetDrawColor(0xdc, 0xdf, 0xe4)
		p.pdf.Line(margin+p.Indent, p.y, margin+pageWidth, p.y)
	}
}

func (p *Paper) use(t Type) {
	p.current = t
	p.pdf.SetFont(fmt.Sprint("face", int(t.Face)), "", t.Points)
	p.pdf.SetTextColor(t.Colour>>16, t.Colour>>8&0xff, t.Colour&0xff)
}

func (p *Paper) put(x float64, line string) {
	// The text is kept as UTF-16.
	if p.fits(perShape + 2*len(line)) {
		p.pdf.Text(x, p.y+p.current.leading()*0.75, line)
	}
}

// Text writes a paragraph.
func (p *Paper) Text(t Type, text string) { p.Marked(Type{}, "", t, text) }

// MarkWidth is how much of the indent a mark takes.
const MarkWidth = 5

// Marked writes a paragraph with a mark in the indent before it.
func (p *Paper) Marked(markType Type, mark string, t Type, text string) {
	p.Keep(t.leading())
	if mark != "" {
		p.use(markType)
		p.put(margin+p.Indent-MarkWidth, p.printable(mark))
	}
	p.use(t)
	for _, line := range p.wrap(text, pageWidth-p.Indent) {
		p.Keep(t.leading())
		p.put(margin+p.Indent, line)
		p.y += t.leading()
	}
}

// Block writes text on a shade.
func (p *Paper) Block(t Type, text string) {
	p.use(t)
	shade := func(height float64) {
		if p.fits(perShape) {
			p.pdf.SetFillColor(0xf3, 0xf4, 0xf6)
			p.pdf.Rect(margin+p.Indent, p.y, pageWidth-p.Indent, height+0.1, "F")
		}
	}
	p.Keep(padding + t.leading())
	shade(padding)
	p.y += padding
	for _, line := range p.wrap(text, pageWidth-p.Indent-2*padding) {
		p.Keep(t.leading())
		shade(t.leading())
		p.put(margin+p.Indent+padding, line)
		p.y += t.leading()
	}
	shade(padding)
	p.y += 2 * padding
}

var glyphs = sync.OnceValue(func() (all []*sfnt.Font) {
	for _, font := range faces {
		parsed, _ := sfnt.Parse(font)
		all = append(all, parsed)
	}
	return all
})

// printable writes a character as its number if the face lacks it, or if it is written from right to left, so that none is lost or misread.
func (p *Paper) printable(text string) string {
	var out strings.Builder
	var buffer sfnt.Buffer
	for _, r := range norm.NFC.String(strings.ReplaceAll(text, "\t", "    ")) {
		if r >= ' ' && r < 0x7f {
			out.WriteRune(r)
		} else if glyph, _ := glyphs()[p.current.Face].GlyphIndex(&buffer, r); glyph == 0 || r > 0xffff || unicode.In(r, unicode.C, unicode.Arabic, unicode.Hebrew) {
			fmt.Fprintf(&out, "<U+%04X>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// wrap breaks text at spaces, and inside a word that is longer than a line.
func (p *Paper) wrap(text string, width float64) (lines []string) {
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(text, "\r\n", "\n"), "\n") {
		paragraph = p.printable(paragraph)
		start := 0
		space := 0
		used := 0.0
		usedAtSpace := 0.0
		for i, r := range paragraph {
			w := p.pdf.GetStringWidth(string(r))
			if used+w > width && i > start && r != ' ' {
				if space <= start {
					space = i
					usedAtSpace = used
				}
				lines = append(lines, paragraph[start:space])
				start = space
				used -= usedAtSpace
			}
			used += w
			if r == ' ' {
				space = i + 1
				usedAtSpace = used
			}
		}
		lines = append(lines, paragraph[start:])
	}
	return lines
}
