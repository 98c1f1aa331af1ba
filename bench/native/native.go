// Package native builds and runs the C++ drivers of the rival runtimes.
package native

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed src
var sources embed.FS

const standard = "-std=c++20"

// Driver is one runtime's build of a source file.
type Driver struct {
	Name             string
	source, compiler string
	flags            []string
	debianPackage    string // Of the runtime, if there is one.
	// A runtime that is only headers states its version in a macro.
	header, versionMacro string

	once   sync.Once
	binary string
	err    error
}

var (
	// Loops run the synthetic loop, each with its even, static split. A runtime
	// follows the serial build of its own compiler, which is its baseline.
	Loops = []*Driver{
		{Name: "serial-c", source: "loops.cpp", compiler: "g++"},
		{Name: "libgomp", source: "loops.cpp", compiler: "g++", flags: []string{"-fopenmp"}, debianPackage: "libgomp1"},
		{Name: "pthreadpool", source: "loops.cpp", compiler: "g++", flags: []string{"-DPTHREADPOOL", "-lpthreadpool"}, debianPackage: "libpthreadpool-dev"},
		{Name: "onetbb", source: "loops.cpp", compiler: "g++", flags: []string{"-DONETBB", "-ltbb"}, debianPackage: "libtbb-dev"},
		{Name: "serial-clang", source: "loops.cpp", compiler: "clang++"},
		{Name: "llvm-omp", source: "loops.cpp", compiler: "clang++", flags: []string{"-fopenmp=libomp"}, debianPackage: "libomp-dev"},
	}
	// OneTBB runs the workloads fib, submit and sort.
	OneTBB = &Driver{Name: "onetbb", source: "onetbb.cpp", compiler: "g++", flags: []string{"-ltbb"}, debianPackage: "libtbb-dev"}
	// OpenBLAS runs the workload dot, on one thread.
	OpenBLAS = &Driver{Name: "openblas", source: "openblas.cpp", compiler: "g++", flags: []string{"-lopenblas"}, debianPackage: "libopenblas-dev"}
	// Taskflow runs the workloads rerun and build.
	Taskflow = &Driver{Name: "taskflow", source: "taskflow.cpp", compiler: "g++", flags: []string{"-pthread"}, header: "taskflow/taskflow.hpp", versionMacro: "TF_VERSION"}
)

// Build compiles the driver into the user's cache, unless it is there.
func (d *Driver) Build() error {
	d.once.Do(func() { d.err = d.build() })
	return d.err
}

func (d *Driver) build() error {
	harness, _ := sources.ReadFile("src/harness.h")
	source, _ := sources.ReadFile("src/" + d.source)
	text := string(harness) + string(source)
	args := append([]string{"-O2", standard, "-fno-tree-vectorize", "-x", "c++", "-"}, d.flags...)
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	d.binary = filepath.Join(cache, "spindle-bench", fmt.Sprintf("%s-%.8x", d.Name, sha256.Sum256(fmt.Append(nil, text, args))))
	if _, err := os.Stat(d.binary); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(d.binary), 0o750); err != nil {
		return err
	}
	compile := exec.CommandContext(context.Background(), d.compiler, append(args, "-o", d.binary)...)
	compile.Stdin = strings.NewReader(text)
	if out, err := compile.CombinedOutput(); err != nil {
		reason, _, _ := strings.Cut(string(out), "\n")
		return fmt.Errorf("%s is not installed: %w %s", d.Name, err, reason)
	}
	return nil
}

// Run returns the time of so many repeats of a workload, after a warm-up.
func (d *Driver) Run(workload string, size, threads, repeats int) (time.Duration, error) {
	run := exec.CommandContext(context.Background(), d.binary, workload, strconv.Itoa(size), strconv.Itoa(threads), strconv.Itoa(repeats))
	// OpenMP is at its fastest when bound and never asleep.
	run.Env = append(os.Environ(), "OMP_WAIT_POLICY=active", "OMP_PROC_BIND=true", "KMP_BLOCKTIME=infinite", "OPENBLAS_NUM_THREADS=1")
	out, err := run.Output()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", d.Name, err)
	}
	return time.ParseDuration(string(out))
}
