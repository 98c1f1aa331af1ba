package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

type results struct {
	cpu    string
	tables []*table
	loops  []loopSample
}

// table is one benchmark: a time in nanoseconds for each case, implementation and round.
type table struct {
	name         string
	cases, impls []string
	times        map[[2]string][]float64
}

func (r *results) table(name string) *table {
	for _, t := range r.tables {
		if t.name == name {
			return t
		}
	}
	r.tables = append(r.tables, &table{name: name, times: map[[2]string][]float64{}})
	return r.tables[len(r.tables)-1]
}

// reserve gives a case and an implementation their places, in order of first mention.
func (t *table) reserve(c, impl string) {
	if !slices.Contains(t.cases, c) {
		t.cases = append(t.cases, c)
	}
	if !slices.Contains(t.impls, impl) {
		t.impls = append(t.impls, impl)
	}
}

func (t *table) add(c, impl string, time float64) {
	t.reserve(c, impl)
	t.times[[2]string{c, impl}] = append(t.times[[2]string{c, impl}], time)
}

// versus is the median over the rounds of f(time of base, time of impl), or NaN.
func (t *table) versus(c, base, impl string, f func(base, time float64) float64) float64 {
	bases, times := t.times[[2]string{c, base}], t.times[[2]string{c, impl}]
	values := make([]float64, min(len(bases), len(times)))
	if len(values) == 0 {
		return math.NaN()
	}
	for i := range values {
		values[i] = f(bases[i], times[i])
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// median is impl's time for a case, or NaN.
func (t *table) median(c, impl string) float64 {
	return t.versus(c, impl, impl, func(_, time float64) float64 { return time })
}

func isSerial(impl string) bool { return strings.HasPrefix(impl, "serial") }

// baseline is what impl is measured against: the nearest serial column before it,
// which has the same compiler, or else the first column.
func (t *table) baseline(impl string) string {
	for i := slices.Index(t.impls, impl) - 1; i > 0 && !isSerial(impl); i-- {
		if isSerial(t.impls[i]) {
			return t.impls[i]
		}
	}
	return t.impls[0]
}

func (t *table) speedUp(c, impl string) float64 {
	return t.versus(c, t.baseline(impl), impl, func(base, time float64) float64 { return base / time })
}

func (r *results) writeTables(w io.Writer) {
	for _, t := range r.tables {
		t.write(w, t.name, t.cases, func(c, impl string) string {
			time := duration(t.median(c, impl))
			if impl == t.impls[0] || time == "" {
				return time
			}
			return fmt.Sprintf("%s %.2f×", time, t.speedUp(c, impl))
		})
	}
}

// writeOverheads prints the time above a perfect split, for loops of 1 to 5 µs.
func (r *results) writeOverheads(w io.Writer, name string, cores int) {
	for _, t := range r.tables {
		if !strings.HasPrefix(t.name, name) {
			continue
		}
		short := slices.DeleteFunc(slices.Clone(t.cases), func(c string) bool { return micros(c) < 1 || micros(c) > 5 })
		t.write(w, t.name+", time above a perfect split", short, func(c, impl string) string {
			if isSerial(impl) {
				return ""
			}
			return duration(t.median(c, impl) - t.median(c, t.baseline(impl))/float64(cores))
		})
	}
}

// write prints a Markdown table, with the longer of its two sides running down.
func (t *table) write(w io.Writer, title string, cases []string, cell func(c, impl string) string) {
	rows, columns := cases, t.impls
	if len(columns) > 8 {
		byCase := cell
		rows, columns, cell = columns, rows, func(impl, c string) string { return byCase(c, impl) }
	}
	lines := []string{"| | " + strings.Join(columns, " | ") + " |", "|---|" + strings.Repeat("--:|", len(columns))}
	for _, row := range rows {
		line := "| " + row + " |"
		for _, column := range columns {
			line += " " + cell(row, column) + " |"
		}
		if strings.Trim(line, "| ") != row {
			lines = append(lines, line)
		}
	}
	_, _ = fmt.Fprintf(w, "\n### %s\n\n%s\n", title, strings.Join(lines, "\n"))
}

func duration(ns float64) string {
	switch {
	case math.IsNaN(ns):
		return ""
	case ns < 999.5:
		return fmt.Sprintf("%.3g ns", ns)
	case ns < 999.5e3:
		return fmt.Sprintf("%.3g µs", ns/1e3)
	}
	return fmt.Sprintf("%.3g ms", ns/1e6)
}
