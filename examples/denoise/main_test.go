package main

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func file(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "in")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestNoiseGoesAndEdgesStay(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.png")
	require.NoError(t, run("", out))
	smooth, err := load(out)
	require.NoError(t, err)
	for x := 13; x < 72; x++ {
		assert.InDelta(t, 0.9, smooth.row(48)[channels*x], 0.04)
	}
	assert.InDelta(t, 0.1, smooth.row(48)[channels*11], 0.04)
}

func TestBadFilesAreNamed(t *testing.T) {
	good := filepath.Join(t.TempDir(), "good.png")
	require.NoError(t, generate().save(good))
	whole, err := os.ReadFile(good)
	require.NoError(t, err)
	huge := slices.Clone(whole)
	binary.BigEndian.PutUint64(huge[16:], 10_000<<32|10_000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for want, path := range map[string]string{
		"missing":     "missing",
		"not a whole": file(t, nil),
		"cut-off":     file(t, whole[:len(whole)/2]),
		"10000×10000": file(t, huge),
		"overwrite":   good,
	} {
		require.ErrorContains(t, run(path, good), want)
	}
}

func TestACameraPictureIsTurnedUpright(t *testing.T) {
	lying := image.NewGray(image.Rect(0, 0, 32, 16))
	for i := range 64 {
		lying.SetGray(i%8, i/8, color.Gray{Y: 255}) // The top left corner.
	}
	var plain bytes.Buffer
	require.NoError(t, jpeg.Encode(&plain, lying, nil))
	for tag, corner := range map[byte][2]int{1: {0, 0}, 3: {31, 15}, 6: {15, 0}, 8: {0, 31}} {
		exif := append([]byte("\xff\xe1\x00\x1eExif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"), tag, 0, 0)
		p, err := load(file(t, slices.Insert(slices.Clone(plain.Bytes()), 2, exif...)))
		require.NoError(t, err)
		assert.InDelta(t, 1, p.row(corner[1])[channels*corner[0]], 0.05, "orientation %d", tag)
	}
}
