package main

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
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
		assert.InDelta(t, 0.9, smooth.pixel(x, 48).colour[0], 0.04)
	}
	assert.InDelta(t, 0.1, smooth.pixel(11, 48).colour[0], 0.04)
}

func TestAPixelIsHeldOnlyAsDecodedAndInTwoFields(t *testing.T) {
	const side = 512
	var encoded bytes.Buffer
	require.NoError(t, png.Encode(&encoded, image.NewNRGBA64(image.Rect(0, 0, side, side))))
	path := file(t, encoded.Bytes())
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	p, err := load(path)
	require.NoError(t, err)
	d := newDiffusion(p.width, p.height)
	smooth := d.now.paint(p)
	assert.Less(t, live()-before, int64(33*side*side))
	runtime.KeepAlive(d)
	runtime.KeepAlive(smooth)
}

func TestOneChangedValueChangesTheDigest(t *testing.T) {
	f := newField(3, 2)
	blank := f.digest()
	f.colour(2, 1)[2] = 1e-30
	assert.NotEqual(t, blank, f.digest())
}

func TestBadFilesAreNamed(t *testing.T) {
	good := filepath.Join(t.TempDir(), "good.png")
	require.NoError(t, generate().save(good))
	whole, err := os.ReadFile(good)
	require.NoError(t, err)
	declaring := func(width, height uint64) string {
		data := slices.Clone(whole)
		binary.BigEndian.PutUint64(data[16:], width<<32|height)
		binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
		return file(t, data)
	}
	for want, path := range map[string]string{
		"missing":     "missing",
		"not a whole": file(t, nil),
		"cut-off":     file(t, whole[:len(whole)/2]),
		"10000×10000": declaring(10_000, 10_000),
		"1×65536":     declaring(1, 65_536),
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
		assert.InDelta(t, 1, p.pixel(corner[0], corner[1]).colour[0], 0.05, "orientation %d", tag)
	}
}
