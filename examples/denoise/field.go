package main

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
)

// field is the colours of a picture, row by row, in the form that the sweeps work on.
type field struct {
	width, height int
	rows          [][]float32
}

// bandRows is how many rows share an allocation. Bands fit the gaps that a decoder
// leaves in the heap, where one block would need new address space.
const bandRows = 64

func newField(width, height int) *field {
	f := &field{width: width, height: height}
	for y := 0; y < height; y += bandRows {
		band := make([]float32, channels*width*min(bandRows, height-y))
		f.rows = slices.AppendSeq(f.rows, slices.Chunk(band, channels*width))
	}
	return f
}

func (f *field) row(y int) []float32 { return f.rows[y] }

func (f *field) colour(x, y int) *[channels]float32 {
	return (*[channels]float32)(f.row(y)[channels*x:])
}

func (f *field) fill(p picture) {
	for y := range f.height {
		for x := range f.width {
			*f.colour(x, y) = p.pixel(x, y).colour
		}
	}
}

// paint returns p with the field's colours and its own alpha.
func (f *field) paint(p picture) picture {
	return picture{p.width, p.height, p.deep, func(x, y int) pixel { return pixel{*f.colour(x, y), p.pixel(x, y).alpha} }}
}

// digest lets two results be compared without keeping both.
func (f *field) digest() string {
	hash := sha256.New()
	var encoded []byte
	for y := range f.height {
		encoded = encoded[:0]
		for _, v := range f.row(y) {
			encoded = binary.LittleEndian.AppendUint32(encoded, math.Float32bits(v))
		}
		hash.Write(encoded)
	}
	return string(hash.Sum(nil))
}
