package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
)

const (
	maxRows = 50_000_000
	maxLine = 1 << 20
)

// market reads the Matrix Market exchange format.
type market struct {
	lines   *bufio.Scanner
	line    int
	dense   bool
	pattern bool
	mirror  float64 // What an entry is multiplied by across the diagonal, or 0.
}

func readMatrixMarket(path string) (*matrix, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	m := &market{lines: bufio.NewScanner(file)}
	m.lines.Buffer(nil, maxLine)
	a, err := m.read()
	if m.lines.Err() != nil {
		err = m.lines.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%s, line %d: %w", path, m.line, err)
	}
	return a, nil
}

// next returns the fields of the next line that has any, passing over comments unless asked for.
func (m *market) next(comments bool) []string {
	for m.lines.Scan() {
		m.line++
		if fields := strings.Fields(strings.TrimPrefix(m.lines.Text(), "\ufeff")); len(fields) > 0 && (comments || fields[0][0] != '%') {
			return fields
		}
	}
	return nil
}

func (m *market) readBanner() error {
	words := strings.Fields(strings.ToLower(strings.Join(m.next(true), " ")))
	if len(words) != 5 || strings.TrimLeft(words[0], "%") != "matrixmarket" {
		return errors.New(`malformed: expected plain UTF-8 text that starts like "%%MatrixMarket matrix coordinate real general"`)
	}
	object, format, field, symmetry := words[1], words[2], words[3], words[4]
	mirror, known := map[string]float64{"general": 0, "symmetric": 1, "skew-symmetric": -1}[symmetry]
	m.dense, m.pattern, m.mirror = format == "array", field == "pattern", mirror
	switch {
	case object != "matrix":
		return fmt.Errorf("unsupported object %q", object)
	case format != "coordinate" && !m.dense:
		return fmt.Errorf("unsupported format %q", format)
	case field != "real" && field != "double" && field != "integer" && (!m.pattern || m.dense):
		return fmt.Errorf("unsupported field %q", field)
	case !known:
		return fmt.Errorf("unsupported symmetry %q", symmetry)
	case m.pattern && m.mirror < 0:
		return errors.New("malformed: a pattern has no signs, so it cannot be skew-symmetric")
	}
	return nil
}

func whole(what, text string, lowest, highest int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < lowest || n > highest {
		return 0, fmt.Errorf("the %s is %.30q; it must be a whole number from %d to %d", what, text, lowest, highest)
	}
	return n, nil
}

func (m *market) readSize() (height, width, count int, err error) {
	fields := m.next(false)
	if m.dense && len(fields) == 2 {
		fields = append(fields, "0")
	} else if m.dense || len(fields) != 3 {
		return 0, 0, 0, errors.New("malformed: expected the numbers of rows, columns and, for coordinates, entries")
	}
	height, errHeight := whole("number of rows", fields[0], 1, maxRows)
	width, errWidth := whole("number of columns", fields[1], 1, maxColumns)
	count, errCount := whole("number of entries", fields[2], 0, maxEntries)
	switch err := cmp.Or(errHeight, errWidth, errCount); {
	case err != nil:
		return 0, 0, 0, err
	case m.mirror != 0 && height != width:
		return 0, 0, 0, fmt.Errorf("malformed: a %d×%d matrix cannot be symmetric", height, width)
	case height < width:
		return 0, 0, 0, fmt.Errorf("rank-deficient: %d rows cannot determine %d columns", height, width)
	case m.dense && height > maxEntries/width:
		return 0, 0, 0, fmt.Errorf("a dense %d×%d matrix has more than %d entries", height, width, maxEntries)
	case m.dense && m.mirror == 0:
		count = height * width
	case m.dense:
		count = height * (height + int(m.mirror)) / 2
	}
	return height, width, count, nil
}

// readEntry fills in what the next line gives of t.
func (m *market) readEntry(t *triple, height, width int) (err error) {
	fields, want := m.next(false), 3
	if m.dense {
		want = 1
	} else if m.pattern {
		want = 2
	}
	if fields == nil {
		return io.ErrUnexpectedEOF
	}
	if len(fields) != want {
		return fmt.Errorf("malformed: an entry has %d fields, not %d", len(fields), want)
	}
	if !m.dense {
		row, errRow := whole("row", fields[0], 1, height)
		column, errColumn := whole("column", fields[1], 1, width)
		t.row, t.column, err = row-1, column-1, cmp.Or(errRow, errColumn)
	}
	if t.value = 1; err != nil || m.pattern {
		return err
	}
	text := fields[want-1]
	// Fortran writes its exponents with a D.
	t.value, err = strconv.ParseFloat(strings.Replace(strings.ToLower(text), "d", "e", 1), 64)
	if err != nil || math.IsNaN(t.value) || math.IsInf(t.value, 0) {
		return fmt.Errorf("malformed: the value %.30q is not a finite number", text)
	}
	return nil
}

func (m *market) read() (*matrix, error) {
	if err := m.readBanner(); err != nil {
		return nil, err
	}
	height, width, count, err := m.readSize()
	if err != nil {
		return nil, err
	}
	// Nothing is sized by the header until the file has borne it out.
	var triples []triple
	var above, below bool
	t := triple{row: -1 + max(-int(m.mirror), 0)}
	for i := range count {
		if t.row++; m.dense && t.row == height {
			t.column++
			t.row = int(m.mirror*m.mirror)*t.column + max(-int(m.mirror), 0)
		}
		if err := m.readEntry(&t, height, width); err != nil {
			return nil, fmt.Errorf("entry %d of %d: %w", i+1, count, err)
		}
		if m.mirror < 0 && t.row == t.column {
			return nil, fmt.Errorf("malformed: a skew-symmetric file lists no diagonal entries, but this one is in row and column %d", t.row+1)
		}
		triples = append(triples, t)
		if m.mirror != 0 && t.row != t.column {
			if above, below = above || t.row < t.column, below || t.row > t.column; above && below {
				return nil, errors.New("malformed: a symmetric matrix has entries on both sides of the diagonal")
			}
			triples = append(triples, triple{t.column, t.row, m.mirror * t.value})
		}
	}
	if m.next(false) != nil {
		return nil, fmt.Errorf("malformed: there are more than the %d entries declared", count)
	}
	if len(triples) < width {
		return nil, fmt.Errorf("rank-deficient: %d entries cannot fill %d columns", len(triples), width)
	}
	return fromTriples(height, width, triples), nil
}
