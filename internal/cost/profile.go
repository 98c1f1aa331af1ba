package cost

// profile is where a loop's cost lies, as stretches that cover it in order.
type profile []stretch

// stretch has a length and a cost, both positive and on any scale.
type stretch struct{ length, cost float64 }

// flatten forgets the profile, and reports whether that has changed it.
func (p *profile) flatten() bool {
	changed := len(*p) != 1
	*p = append((*p)[:0], stretch{1, 1})
	return changed
}

// density is that of the nearest stretch there is.
func (p profile) density(i int) float64 {
	s := p[min(max(i, 0), len(p)-1)]
	return s.cost / s.length
}

// cut returns the bounds of so many parts of equal cost, in the memory of old ones.
// The cost within a stretch is taken to lean towards a denser neighbour, or a cut
// just past the end of heavy units would land far beyond them.
func (p profile) cut(bounds []int, units, parts int) []int {
	var all, before stretch
	for _, s := range p {
		all = stretch{all.length + s.length, all.cost + s.cost}
	}
	bounds = append(bounds[:0], 0)
	for part, i := 1, 0; part < parts; part++ {
		target := all.cost * float64(part) / float64(parts)
		for ; i < len(p)-1 && before.cost+p[i].cost <= target; i++ {
			before = stretch{before.length + p[i].length, before.cost + p[i].cost}
		}
		share, own := min((target-before.cost)/p[i].cost, 1), p.density(i)
		lean := share * max(p.density(i+1), own) / max(p.density(i-1), own)
		bound := units
		if at := (before.length+p[i].length*lean/(lean+1-share))/all.length*float64(units) + 0.5; at < float64(units) {
			bound = int(at)
		}
		bounds = append(bounds, max(bound, bounds[part-1]))
	}
	bounds = append(bounds, units)
	for i := 1; i < parts; i++ {
		bounds[i] = Round(bounds[i], min(bounds[i]-bounds[i-1], bounds[i+1]-bounds[i]))
	}
	return bounds
}
