package paper

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"

	// The other formats of screenshots.
	_ "image/gif"
	_ "image/jpeg"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // As above.
)

const (
	maxPixels = 50_000_000
	// maxWidth is enough for print.
	maxWidth = 1600
	// A picture is shown at no more than its size on a screen.
	pixelsPerMillimetre = 96 / 25.4
)

// Picture draws one, in slices if it is longer than a page. It returns false for one that it cannot read.
func (p *Paper) Picture(data []byte) bool {
	if size, _, err := image.DecodeConfig(bytes.NewReader(data)); err != nil || size.Width*size.Height > maxPixels || size.Width*size.Height == 0 {
		return false
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return false
	}
	// The PDF library reads only some kinds of PNG, and no other error may end the document.
	from := decoded.Bounds()
	width := min(from.Dx(), maxWidth)
	plain := image.NewRGBA(image.Rect(0, 0, width, max(1, from.Dy()*width/from.Dx())))
	draw.Draw(plain, plain.Bounds(), image.NewUniform(color.White), image.Point{}, draw.Src)
	draw.BiLinear.Scale(plain, plain.Bounds(), decoded, from, draw.Over, nil)
	scale := min(1/pixelsPerMillimetre, (pageWidth-p.Indent)/float64(width))
	rows := int((bottom - margin) / scale)
	for top := 0; top < plain.Bounds().Dy(); top += rows {
		slice := plain.SubImage(image.Rect(0, top, width, top+rows))
		var encoded bytes.Buffer
		_ = png.Encode(&encoded, slice)
		if !p.fits(encoded.Len()) {
			break
		}
		p.pictures++
		name := fmt.Sprint("picture", p.pictures)
		options := fpdf.ImageOptions{ImageType: "PNG"}
		height := float64(slice.Bounds().Dy()) * scale
		p.Keep(height)
		p.pdf.RegisterImageOptionsReader(name, options, &encoded)
		p.pdf.ImageOptions(name, margin+p.Indent, p.y, float64(width)*scale, height, false, options, 0, "")
		p.y += height + padding
	}
	return true
}
