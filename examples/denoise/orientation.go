package main

import (
	"bytes"
	"encoding/binary"
)

// orientation says how to turn stored pixels upright. Cameras store them as the
// sensor lay, with an Exif tag that image/jpeg ignores.
type orientation struct{ mirrorX, mirrorY, transpose bool }

// source returns where the upright picture's pixel is stored.
func (o orientation) source(x, y, width, height int) (int, int) {
	if o.mirrorX {
		x = width - 1 - x
	}
	if o.mirrorY {
		y = height - 1 - y
	}
	if o.transpose {
		return y, x
	}
	return x, y
}

// exifOrientation reads the tag from the start of a file, if it is there and sound.
func exifOrientation(header []byte) orientation {
	const tag, entrySize = 0x0112, 12
	_, tiff, _ := bytes.Cut(header, []byte("Exif\x00\x00"))
	if len(tiff) < 8 {
		return orientation{}
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(order.Uint32(tiff[4:]), uint32(len(tiff)-2)):]
	entries := directory[2:]
	for i := order.Uint16(directory); i > 0 && len(entries) >= entrySize; i, entries = i-1, entries[entrySize:] {
		if n := order.Uint16(entries[8:]); order.Uint16(entries) == tag && n <= 8 {
			return orientation{n == 2 || n == 3 || n == 6 || n == 7, n == 3 || n == 4 || n == 7 || n == 8, n >= 5}
		}
	}
	return orientation{}
}
