package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
)

// micros reads a case such as size=5us.
func micros(c string) float64 {
	d, _ := time.ParseDuration(strings.TrimPrefix(c, "size="))
	return float64(d) / float64(time.Microsecond)
}

type curve struct {
	name   string
	points plotter.XYs
}

func plotBySize(r *results, cores int, path string) error {
	t := r.table("Loop")
	var curves []curve
	for _, impl := range []string{"spindle", "goroutines", "gomlx", "libgomp", "llvm-omp", "pthreadpool", "onetbb"} {
		c := curve{name: impl}
		for _, size := range t.cases {
			if y := t.speedUp(size, impl); !math.IsNaN(y) {
				c.points = append(c.points, plotter.XY{X: micros(size), Y: y})
			}
		}
		curves = append(curves, c)
	}
	p := plot.New()
	p.Title.Text, p.X.Label.Text = fmt.Sprintf("Loops back to back on %d cores", cores), "serial time of the loop (µs)"
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	return save(p, curves, path)
}

func plotByWorkers(byWorkers map[int]*results, path string) error {
	var curves []curve
	counts := slices.Sorted(maps.Keys(byWorkers))
	for _, size := range []string{"1us", "5us", "50us", "500us"} {
		c := curve{name: strings.Replace(size, "u", " µ", 1) + " loop"}
		for _, n := range counts {
			c.points = append(c.points, plotter.XY{X: float64(n), Y: byWorkers[n].table("Loop").speedUp("size="+size, "spindle")})
		}
		curves = append(curves, c)
	}
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.X.Tick.Marker = "Spindle by number of workers", "workers", labelled(counts)
	return save(p, curves, path)
}

// plotSimulated runs the simulator, which takes about a minute.
func plotSimulated(path string) error {
	out, err := output(0, "go", "test", "-tags=sim", "-run=^$", "-bench=SimLoop///=(spindle|broadcast)", "-benchtime=1x", "github.com/spindle/spindle/bench")
	if err != nil {
		return err
	}
	var r results
	r.read(out)
	t, counts := r.table("SimLoop"), []int{2, 8, 64, 256}
	var curves []curve
	for _, size := range []string{"10ms", "256us", "16us"} {
		for _, impl := range []string{"spindle", "broadcast"} {
			c := curve{name: impl + ", " + strings.NewReplacer("us", " µs", "ms", " ms").Replace(size)}
			for _, n := range counts {
				c.points = append(c.points, plotter.XY{X: float64(n), Y: 1000 * micros(size) / t.median(fmt.Sprintf("size=%s/cores=%d", size, n), impl)})
			}
			curves = append(curves, c)
		}
	}
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Legend.Top, p.Legend.Left = "Loops back to back, simulated", "cores", true, true
	p.X.Scale, p.X.Tick.Marker, p.Y.Scale = plot.LogScale{}, labelled(counts), plot.LogScale{}
	return save(p, curves, path)
}

func labelled(counts []int) (ticks plot.ConstantTicks) {
	for _, n := range counts {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: fmt.Sprint(n)})
	}
	return ticks
}

// quarters labels the speed-ups in steps that suit any number of cores.
func quarters(top float64) (ticks plot.ConstantTicks) {
	step := math.Exp2(math.Floor(math.Log2(top))) / 4
	for y := 0.0; y <= top; y += step {
		ticks = append(ticks, plot.Tick{Value: y, Label: fmt.Sprint(y)})
	}
	return ticks
}

func save(p *plot.Plot, curves []curve, path string) error {
	p.Y.Label.Text = "speed-up over serial"
	p.Add(plotter.NewGrid())
	for i, c := range curves {
		if len(c.points) == 0 {
			continue
		}
		line, points, err := plotter.NewLinePoints(c.points)
		if err != nil {
			return err
		}
		line.Color, points.Color, points.Shape = plotutil.DarkColors[i], plotutil.DarkColors[i], plotutil.Shape(i)
		if line.Width = vg.Points(1); strings.HasPrefix(c.name, "spindle") {
			line.Width = vg.Points(2.5)
		}
		p.Add(line, points)
		p.Legend.Add(c.name, line, points)
	}
	if p.Y.Max *= 1.05; p.Y.Scale == (plot.LogScale{}) {
		p.Y.Tick.Marker = labelled([]int{1, 4, 16, 64})
	} else { // The legend is in the corner below the largest speed-ups.
		p.Y.Min, p.Y.Tick.Marker = 0, quarters(p.Y.Max)
	}
	return p.Save(7*vg.Inch, 4*vg.Inch, path)
}
