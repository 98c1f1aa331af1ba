package tensor

import "math"

// Cache holds the keys and values of one layer, head by head.
type Cache struct {
	keys, values []Matrix
	scores       Matrix // A row for each head.
}

// NewCache has room for so many positions.
func NewCache(heads, headSize, positions int) *Cache {
	c := &Cache{scores: New(heads, positions)}
	for range heads {
		c.keys, c.values = append(c.keys, New(positions, headSize)), append(c.values, New(positions, headSize))
	}
	return c
}

// Rotations returns, for each position, the cosine and sine for each pair of a head.
func Rotations(headSize, positions int) Matrix {
	m := New(positions, headSize)
	for pos := range positions {
		for i := 0; i < headSize; i += 2 {
			sin, cos := math.Sincos(float64(pos) * math.Pow(10000, -float64(i)/float64(headSize)))
			m.Row(pos)[i], m.Row(pos)[i+1] = float32(cos), float32(sin)
		}
	}
	return m
}

func rotate(v, rotation []float32) {
	for i := 0; i < len(v); i += 2 {
		cos, sin := rotation[i], rotation[i+1]
		v[i], v[i+1] = v[i]*cos-v[i+1]*sin, v[i]*sin+v[i+1]*cos
	}
}

// Attend does causal rotary attention for the positions from first on, and adds
// them to the cache. A row of qkv has a query, key and value for each head in turn.
func Attend(e Executor, out, qkv *Matrix, c *Cache, rotations *Matrix, first int) {
	size := rotations.Cols
	scale := 1 / float32(math.Sqrt(float64(size)))
	e.For(len(c.keys), func(lo, hi int) {
		for head := lo; head < hi; head++ {
			keys, values := &c.keys[head], &c.values[head]
			for i := range qkv.Rows {
				pos, in := first+i, qkv.Row(i)[3*size*head:]
				query := in[:size]
				copy(keys.Row(pos), in[size:])
				copy(values.Row(pos), in[2*size:])
				rotate(query, rotations.Row(pos))
				rotate(keys.Row(pos), rotations.Row(pos))

				scores := c.scores.Row(head)[:pos+1]
				for t := range scores {
					scores[t] = scale * dot(query, keys.Row(t))
				}
				Softmax(scores)
				// The query is spent, and mixing there keeps writes off lines that other heads use.
				clear(query)
				for t, weight := range scores {
					for j, v := range values.Row(t) {
						query[j] += weight * v
					}
				}
				copy(out.Row(i)[size*head:], query)
			}
		}
	})
}
