package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
)

const (
	channels = 3
	// maxPixels bounds the memory, of which a pixel takes about 60 bytes.
	maxPixels = 1 << 26
)

// picture is red, green and blue from 0 to 1, row by row. Alpha is carried along.
type picture struct {
	width, height int
	values        []float32
	alpha         []uint16
	deep          bool // The source had 16 bits for each channel.
}

func newPicture(width, height int) *picture {
	return &picture{width: width, height: height, values: make([]float32, channels*width*height), alpha: make([]uint16, width*height)}
}

func (p *picture) row(y int) []float32 { return p.values[channels*p.width*y:][:channels*p.width] }

func (p *picture) set(x, y int, r, g, b float32, alpha uint16) {
	copy(p.row(y)[channels*x:], []float32{r, g, b})
	p.alpha[y*p.width+x] = alpha
}

// generate draws a disc and stripes on a gradient, under noise.
func generate() *picture {
	p, rng := newPicture(128, 96), rand.New(rand.NewPCG(1, 2))
	noise := func() float32 { return float32(0.05 * rng.NormFloat64()) }
	for y := range p.height {
		for x := range p.width {
			r, g, b := float32(0.1), 0.15+float32(y)/300, float32(0.7)
			if math.Hypot(float64(x-42), float64(y-48)) < 30 {
				r, g, b = 0.9, 0.85, 0.2
			} else if x > 84 && y/12%2 == 1 {
				r, g, b = 0.85, 0.9, 0.15
			}
			p.set(x, y, r+noise(), g+noise(), b+noise(), math.MaxUint16)
		}
	}
	return p
}

func load(path string) (*picture, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var header bytes.Buffer
	config, format, err := image.DecodeConfig(io.TeeReader(file, &header))
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole PNG or JPEG: %w", path, err)
	}
	if pixels := int64(config.Width) * int64(config.Height); pixels < 1 || pixels > maxPixels {
		return nil, fmt.Errorf("%s is %d×%d pixels; it must have from 1 to %d", path, config.Width, config.Height, maxPixels)
	}
	turn := exifOrientation(header.Bytes())
	source, _, err := image.Decode(io.MultiReader(&header, file))
	if err != nil {
		return nil, fmt.Errorf("%s is a cut-off or damaged %s: %w", path, format, err)
	}

	width, height := config.Width, config.Height
	if turn.transpose {
		width, height = height, width
	}
	p := newPicture(width, height)
	p.deep = config.ColorModel == color.Gray16Model || config.ColorModel == color.RGBA64Model || config.ColorModel == color.NRGBA64Model
	for y := range height {
		for x := range width {
			c := color.NRGBA64Model.Convert(source.At(turn.source(x, y, width, height))).(color.NRGBA64)
			p.set(x, y, float32(c.R)/math.MaxUint16, float32(c.G)/math.MaxUint16, float32(c.B)/math.MaxUint16, c.A)
		}
	}
	return p, nil
}

func (p *picture) save(path string) error {
	bounds := image.Rect(0, 0, p.width, p.height)
	var out draw.Image = image.NewNRGBA(bounds)
	if p.deep {
		out = image.NewNRGBA64(bounds)
	}
	level := func(v float32) uint16 { return uint16(min(max(v, 0), 1)*math.MaxUint16 + 0.5) }
	for i, alpha := range p.alpha {
		v := p.values[channels*i:]
		out.Set(i%p.width, i/p.width, color.NRGBA64{R: level(v[0]), G: level(v[1]), B: level(v[2]), A: alpha})
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, out); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o644)
}
