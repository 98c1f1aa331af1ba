package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

var rivalModules = map[string]string{
	"github.com/alitto/pond/v2":    "pond",
	"github.com/gomlx/compute":     "gomlx",
	"github.com/panjf2000/ants/v2": "ants",
	"github.com/sourcegraph/conc":  "conc",
	"golang.org/x/sync":            "errgroup",
	"gonum.org/v1/gonum":           "gonum",
}

// writeVersions prints a table of the rivals that the benchmarks were built with.
func (r *runner) writeVersions(w io.Writer) error {
	// A test binary's build info lists no modules, so the go command is asked.
	modules, err := output(0, "go", slices.AppendSeq([]string{"list", "-m"}, maps.Keys(rivalModules))...)
	if err != nil {
		return err
	}
	var rows []string
	for line := range strings.Lines(string(modules)) {
		if path, _, _ := strings.Cut(line, " "); rivalModules[path] != "" {
			rows = append(rows, fmt.Sprintf("| %s | %s |", rivalModules[path], strings.TrimSpace(line)))
		}
	}
	for _, d := range r.drivers {
		rows = append(rows, fmt.Sprintf("| %s | %s |", d.Name, d.Version()))
	}
	slices.Sort(rows)
	_, err = fmt.Fprintf(w, "\n| Rival | Version |\n|---|---|\n%s\n", strings.Join(slices.Compact(rows), "\n"))
	return err
}
