package generated

import (
	"reflect"
	"testing"
)

const testedLoops = 1000

func TestCostsAddUpToTheSerialTime(t *testing.T) {
	for index := range testedLoops {
		l := Draw(1, index)
		sum, pieces := l.Setup, min(l.N, 97)
		for i := range pieces {
			cost := l.Cost(l.N*i/pieces, l.N*(i+1)/pieces)
			if cost < 0 {
				t.Errorf("%v: piece %d costs %v", l, i, cost)
			}
			sum += cost
		}
		if sum != l.Serial {
			t.Errorf("%v: the costs add up to %v", l, sum)
		}
	}
}

func TestTheSeedDecidesTheLoops(t *testing.T) {
	for index := range testedLoops {
		l := Draw(1, index)
		if again := Draw(1, index); !reflect.DeepEqual(l, again) {
			t.Errorf("one seed gave %v and %v", l, again)
		}
		if reflect.DeepEqual(l, Draw(2, index)) {
			t.Errorf("two seeds gave %v", l)
		}
	}
}

func TestShapesLeanTheRightWay(t *testing.T) {
	for index := range testedLoops {
		l := Draw(1, index)
		first, last := l.Cost(0, l.N/2), l.Cost(l.N-l.N/2, l.N)
		if l.Shape == Rising && first >= last || l.Shape == Falling && first <= last || l.Shape == Flat && (first-last).Abs() > 1 {
			t.Errorf("%v: the halves cost %v and %v", l, first, last)
		}
	}
}
