package main

import (
	"math"
	"math/rand/v2"
)

const channels = 3

// pixel is red, green and blue from 0 to 1. Alpha is carried along.
type pixel struct {
	colour [channels]float32
	alpha  uint16
}

// picture gives its pixels on demand, so that it needs no copy of what it is made from.
type picture struct {
	width, height int
	deep          bool // The source had 16 bits for each channel.
	pixel         func(x, y int) pixel
}

// generate draws a disc and stripes on a gradient, under noise.
func generate() picture {
	const width, height = 128, 96
	var pixels [height][width]pixel
	rng := rand.New(rand.NewPCG(1, 2))
	noise := func() float32 { return float32(0.05 * rng.NormFloat64()) }
	for y := range height {
		for x := range width {
			r, g, b := float32(0.1), 0.15+float32(y)/300, float32(0.7)
			if math.Hypot(float64(x-42), float64(y-48)) < 30 {
				r, g, b = 0.9, 0.85, 0.2
			} else if x > 84 && y/12%2 == 1 {
				r, g, b = 0.85, 0.9, 0.15
			}
			pixels[y][x] = pixel{[channels]float32{r + noise(), g + noise(), b + noise()}, math.MaxUint16}
		}
	}
	return picture{width: width, height: height, pixel: func(x, y int) pixel { return pixels[y][x] }}
}
