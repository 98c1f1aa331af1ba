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
	var ticks plot.ConstantTicks
	counts := slices.Sorted(maps.Keys(byWorkers))
	for _, size := range []string{"1us", "5us", "50us", "500us"} {
		c := curve{name: strings.Replace(size, "u", " µ", 1) + " loop"}
		for _, n := range counts {
			c.points = append(c.points, plotter.XY{X: float64(n), Y: byWorkers[n].table("Loop").speedUp("size="+size, "spindle")})
		}
		curves = append(curves, c)
	}
	for _, n := range counts {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: fmt.Sprint(n)})
	}
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.X.Tick.Marker = "Spindle by number of workers", "workers", ticks
	return save(p, curves, path)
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
		if line.Width = vg.Points(1); c.name == "spindle" {
			line.Width = vg.Points(2.5)
		}
		p.Add(line, points)
		p.Legend.Add(c.name, line, points)
	}
	p.Y.Min, p.Y.Max = 0, 1.05*p.Y.Max // The legend is in the corner below the largest speed-ups.
	p.Y.Tick.Marker = quarters(p.Y.Max)
	return p.Save(7*vg.Inch, 4*vg.Inch, path)
}
