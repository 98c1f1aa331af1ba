package main

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	"image/png"
	"io"
	"math"
	"os"
	"runtime"
)

const (
	maxPixels = 1 << 26
	// maxSide is JPEG's own limit. It keeps buffers that hold a row, or a sum for each row, small.
	maxSide = 1<<16 - 1
	// maxBytes allows a pixel 8 bytes as decoded, 24 in the diffusion and 4 of garbage.
	maxBytes = 36 * maxPixels
)

func load(path string) (picture, error) {
	file, err := os.Open(path)
	if err != nil {
		return picture{}, err
	}
	defer func() { _ = file.Close() }()
	var header bytes.Buffer
	config, format, err := image.DecodeConfig(io.TeeReader(file, &header))
	if err != nil {
		return picture{}, fmt.Errorf("%s is not a whole PNG or JPEG: %w", path, err)
	}
	if pixels := int64(config.Width) * int64(config.Height); pixels < 1 || pixels > maxPixels || max(config.Width, config.Height) > maxSide {
		return picture{}, fmt.Errorf("%s is %d×%d pixels; it must have from 1 to %d, and at most %d on a side",
			path, config.Width, config.Height, maxPixels, maxSide)
	}
	turn := exifOrientation(header.Bytes())
	source, _, err := image.Decode(io.MultiReader(&header, file))
	if err != nil {
		return picture{}, fmt.Errorf("%s is a cut-off or damaged %s: %w", path, format, err)
	}

	runtime.GC() // The decoder's scratch space can be larger than the picture. The diffusion reuses it.

	width, height := config.Width, config.Height
	if turn.transpose {
		width, height = height, width
	}
	deep := config.ColorModel == color.Gray16Model || config.ColorModel == color.RGBA64Model || config.ColorModel == color.NRGBA64Model
	return picture{width, height, deep, func(x, y int) pixel {
		c := color.NRGBA64Model.Convert(source.At(turn.source(x, y, width, height))).(color.NRGBA64)
		return pixel{[channels]float32{float32(c.R) / math.MaxUint16, float32(c.G) / math.MaxUint16, float32(c.B) / math.MaxUint16}, c.A}
	}}, nil
}

func (p picture) save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(png.Encode(file, p), file.Close())
}

// Bounds, ColorModel and At make a picture an [image.Image], which is encoded row by row.
func (p picture) Bounds() image.Rectangle { return image.Rect(0, 0, p.width, p.height) }

func (p picture) ColorModel() color.Model {
	if p.deep {
		return color.NRGBA64Model
	}
	return color.NRGBAModel
}

func (p picture) At(x, y int) color.Color {
	level := func(v float32) uint16 { return uint16(min(max(v, 0), 1)*math.MaxUint16 + 0.5) }
	v := p.pixel(x, y)
	return p.ColorModel().Convert(color.NRGBA64{R: level(v.colour[0]), G: level(v.colour[1]), B: level(v.colour[2]), A: v.alpha})
}
