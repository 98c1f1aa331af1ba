// Command figures runs the benchmarks interleaved, and writes tables and plots.
//
//	go -C bench run ./figures
//
// It rewrites bench/results.md, and the plots and overheads in docs/performance.md. With -bench it runs only
// the matching benchmarks and prints their tables.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

const marker = "<!-- Everything below is written by bench/figures. -->\n"

const resultsHead = "# Results\n\nThis file is written by `go -C bench run ./figures`. [Performance](../docs/performance.md) gives the method.\n"

func main() {
	log.SetFlags(0)
	pattern := flag.String("bench", "", "run only these benchmarks, as for go test, and print their tables")
	rounds := flag.Int("rounds", 3, "times to run each benchmark")
	each := flag.Duration("time", 20*time.Millisecond, "length of one run; benchmarks of a loaded machine take 10 times this")
	docs := flag.String("docs", filepath.Join("..", "docs"), "where performance.md and the plots are")
	flag.Parse()
	if err := run(*pattern, *rounds, *each, *docs); err != nil {
		log.Fatal("figures: ", err)
	}
}

func run(pattern string, rounds int, each time.Duration, docs string) error {
	r, err := newRunner(rounds, each)
	if err != nil {
		return err
	}
	defer r.close()
	cores := runtime.GOMAXPROCS(0)
	all, err := r.measure(pattern, cores)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	fmt.Fprintf(&text, "\n%s, %d cores, %s/%s, %s. Medians of %d rounds.\n", all.cpu, cores, runtime.GOOS, runtime.GOARCH, runtime.Version(), rounds)
	if err := r.writeVersions(&text); err != nil {
		return err
	}
	for _, err := range r.missing {
		fmt.Fprintf(&text, "\nSkipped: %v\n", err)
	}
	all.writeTables(&text)
	all.writeOverheads(&text, "Entry", cores)
	var overheads bytes.Buffer
	all.writeOverheads(&overheads, "Loop", cores)
	if pattern != "" {
		_, err := fmt.Print(text.String() + overheads.String())
		return err
	}
	if err := os.WriteFile("results.md", fmt.Append(nil, resultsHead, &text), 0o644); err != nil {
		return err
	}

	scaling := map[int]*results{cores: all}
	for workers := 1; workers < cores; workers *= 2 {
		if scaling[workers], err = r.measure("^BenchmarkLoop$/^size=(1|5|50|500)us$/=(serial|spindle)$", workers); err != nil {
			return err
		}
	}
	if err := plotBySize(all, cores, filepath.Join(docs, "speedup-size.png")); err != nil {
		return err
	}
	if err := plotByWorkers(scaling, filepath.Join(docs, "speedup-workers.png")); err != nil {
		return err
	}
	if err := plotSimulated(filepath.Join(docs, "speedup-simulated.png")); err != nil {
		return err
	}
	page := filepath.Join(docs, "performance.md")
	old, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	prose, _, _ := bytes.Cut(old, []byte(marker))
	log.Print("writing ", page)
	return os.WriteFile(page, fmt.Append(nil, string(prose), marker, &overheads), 0o644)
}
