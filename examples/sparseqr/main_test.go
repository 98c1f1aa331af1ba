package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func solveText(t *testing.T, text string) (string, error) {
	path := filepath.Join(t.TempDir(), "a.mtx")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	var out strings.Builder
	err := run(config{path: path, grid: 1}, &out)
	return out.String(), err
}

const banner = "%%MatrixMarket matrix "

func TestFormsOfOneMatrix(t *testing.T) {
	// The columns (1,0,1) and (0,1,1) give x = (2/3, 2/3), and a residual of 1/√3.
	for _, text := range []string{
		banner + "coordinate real general\n3 2 4\n1 1 1\n3 1 1\n2 2 1\n3 2 1\n",
		"\ufeff%%matrixmarket MATRIX Coordinate Real General\r\n% note\r\n\r\n 3\t2 5\r\n3 2 .1D+1\r\n1 1 0.5\r\n1 1 +5e-1\r\n3 1 1\r\n2 2 1",
		banner + "coordinate pattern general\n3 2 4\n1 1\n3 1\n2 2\n3 2\n\n",
		banner + "array integer general\n3 2\n1\n0\n1\n0\n1\n1\n",
		banner + "array real general\n3 2\n1e200\n0\n1e200\n0\n1e-200\n1e-200\n",
	} {
		out, err := solveText(t, text)
		require.NoError(t, err)
		assert.Contains(t, out, "residual: 0.577350269190\n")
	}
}

func TestSymmetricStorage(t *testing.T) {
	for text, norm := range map[string]string{
		"coordinate real symmetric\n2 2 2\n1 1 1\n2 1 2\n": "0.559016994375", // x = (1/2, 1/4)
		"array real symmetric\n2 2\n1\n2\n0\n":             "0.559016994375",
		"array real skew-symmetric\n2 2\n2\n":              "0.707106781187", // x = (1/2, -1/2)
	} {
		out, err := solveText(t, banner+text)
		require.NoError(t, err)
		assert.Contains(t, out, "solution norm: "+norm)
	}
}

func TestBadMatricesAreNamed(t *testing.T) {
	const general = banner + "coordinate real general\n"
	for want, text := range map[string]string{
		"starts like":                 "3 2 1\n",
		`unsupported field "complex"`: banner + "coordinate complex general\n",
		"number of rows":              general + "9999999999 1 1\n",
		"number of columns":           general + "2000001 2000001 1\n",
		"number of entries":           general + "2 1 10000001\n",
		"entry 2 of 2: unexpected":    general + "2 1 2\n1 1 1\n",
		"line 3: entry 1 of 1: the r": general + "2 1 1\n3 1 1\n",
		"not a finite number":         general + "2 1 1\n1 1 NaN\n",
		"more than the 1 entries":     general + "2 1 1\n1 1 1\n2 1 1\n",
		"cannot determine":            general + "1 2 2\n",
		"column 2 is all zeros":       general + "2 2 2\n1 1 1\n2 2 0\n",
		"is a combination":            general + "3 2 4\n1 1 1\n1 2 3\n2 1 0.1\n2 2 0.3\n",
		"no diagonal entries":         banner + "coordinate real skew-symmetric\n2 2 2\n2 1 1\n2 2 1\n",
		"cannot be skew-symmetric":    banner + "coordinate pattern skew-symmetric\n2 2 1\n2 1\n",
		"both sides":                  banner + "coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n",
	} {
		_, err := solveText(t, text)
		require.ErrorContains(t, err, want)
	}
}

func TestRowsOfZerosCountButTakeNoMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	out, err := solveText(t, banner+"coordinate real general\n49000001 1 1\n777 1 2\n")
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Contains(t, out, "49000001×1, 1 entries\nresidual: 7000.00000000\nsolution norm: 0.500000000000\n")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(10<<20))
}

func TestRandomMatricesSatisfyTheNormalEquations(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		width := 1 + rng.IntN(150)
		a := &matrix{width: width, rows: make([][]entry, width+rng.IntN(100))}
		for j := range width {
			a.add(j, j, 10+rng.Float64())
		}
		for range rng.IntN(3 * width) {
			a.add(rng.IntN(len(a.rows)), rng.IntN(width), rng.NormFloat64())
		}
		q, err := analyse(a)
		require.NoError(t, err)
		require.NoError(t, q.graph(0).Run(t.Context()))
		_, backward := a.check(q.solve())
		require.Less(t, backward, 1e-14)
	}
}

// withDenseRow is a row of ones above an identity matrix.
func withDenseRow(width int) *matrix {
	a := &matrix{width: width, rows: make([][]entry, width+1)}
	for j := range width {
		a.add(0, j, 1)
		a.add(j+1, j, 1)
	}
	return a
}

func TestAFactorThatCannotFitIsRefusedBeforeItIsMade(t *testing.T) {
	_, err := analyse(withDenseRow(9500))
	require.ErrorContains(t, err, "too large: at a front of 9501×9500")
}

func TestAFrontOfSeveralBandsIsSolved(t *testing.T) {
	const width = 1100
	q, err := analyse(withDenseRow(width))
	require.NoError(t, err)
	require.Greater(t, q.fronts[0].sizeOfR(), int64(bandValues))
	require.NoError(t, q.graph(0).Run(t.Context()))
	for _, x := range q.solve() {
		require.InDelta(t, 2.0/(width+1), x, 1e-12)
	}
}

func TestFrontsThatFitOnlyInTurnGetABudget(t *testing.T) {
	m, tall := forecast{}, &front{columns: make([]int, 99), pivots: 99, height: 1_000_000}
	require.NoError(t, m.add(tall))
	assert.Zero(t, m.budget(0))
	require.NoError(t, m.add(tall))
	assert.Equal(t, m.room(), m.budget(0))
	assert.Equal(t, m.room(), m.budget(1<<40))
	assert.Equal(t, int64(1000), m.budget(1000))
}

func TestGridWithBudgetAndDOT(t *testing.T) {
	var out strings.Builder
	c := config{grid: 30, budget: 1000, dot: filepath.Join(t.TempDir(), "g.dot")}
	require.ErrorContains(t, run(c, &out), "its budget is 1000")
	c.budget = 200_000
	require.NoError(t, run(c, &out))
	dot, err := os.ReadFile(c.dot)
	require.NoError(t, err)
	assert.Contains(t, string(dot), "class=done")
}
