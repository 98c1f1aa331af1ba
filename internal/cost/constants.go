// Package cost is the cost model: every tuning constant of loops and workers, and
// pure functions from measurements to a plan.
//
// A loop costs a set-up for each call of its body, and a unit cost for each
// iteration. Only the second part, its work, can be divided. Help has two prices:
// that of a hand-off to a spinning worker, and that of a wake.
//
// The figures below were measured on a 2-core AMD EPYC virtual machine.
package cost

import (
	"math"
	"time"
)

// Sharing.
const (
	// HandOff is the least that sharing with spinning workers adds to a loop.
	HandOff = 150 * time.Nanosecond
	// WakeTime is the least that a wake loses: the caller spends about 5 µs, and
	// the worker starts 10 to 40 µs later.
	WakeTime = 22 * time.Microsecond
	// WarmWakeTime is that for a core that has slept for under 200 µs, and starts within 5.
	WarmWakeTime = WakeTime / 2
	// blockingShare is the least work for a worker beyond the cores, which helps
	// only if bodies block, and otherwise costs a wake and a few switches.
	blockingShare = 200 * time.Microsecond
	// Radix is how many parts a participant deals at once. Fills overlap: one took
	// 120 ns between distant cores, and seven took 150.
	Radix = 8
	// Patience is how long a joiner leaves a helper's line alone, about two round
	// trips between distant cores.
	Patience = 700 * time.Nanosecond
)

// Cutting.
const (
	// minPiece keeps the splitter's 30 ns for each piece under 1%.
	minPiece = 4 * time.Microsecond
	// setupsPerPiece keeps a body's set-up to about 6% of a piece.
	setupsPerPiece = 16
	// piecesPerShare leaves enough to steal when the cost lies in a tenth of the range.
	piecesPerShare = 32
	// MaxPieces is the most pieces under one worker id: a share, and what it may steal.
	// With 64, thieves used them up on cheap ranges before they came to a heavy one.
	MaxPieces = 3 * piecesPerShare
	// growth is how much larger a piece of unknown cost may be than the one before.
	growth = 8
	// looks is how often a short loop of separate items reads the clock, at 11 ns each.
	looks = 16
	// cutAlign is the units that large cuts are rounded to, so that neighbours seldom
	// write to one cache line, and vector loops seldom have a tail.
	cutAlign = 16
)

// Learning.
const (
	// learnEvery is the least time between two updates of a history. One takes 40 ns,
	// and costs each other caller of that body a cache miss.
	learnEvery = 16 * time.Microsecond
	// change is the factor by which a time must miss its forecast to count as news.
	// Interrupts and cold caches mostly stay below it.
	change = 2
	// budget holds measuring to one part in this many of a loop's running time.
	budget = 512
	// settled is the fewest calls between two surveys of a loop whose cost keeps changing.
	settled = 8
	// maxTrial is the longest loop that is ever run alone just to time it.
	maxTrial = time.Millisecond
	// premium is the part of a surprise, one in this many, that later calls may spend
	// on being ready for the next.
	premium = 8
	// skewStep is how far the caller's part moves at a time, as a fraction of an even one.
	skewStep = 1.0 / 192
)

// Waiting.
const (
	// SpinTime is how long anybody spins: longer than a wake, or each side would
	// park waiting for the other. At 100 µs, goroutines between loops ran 15% slower.
	SpinTime = 40 * time.Microsecond
	// BriefSpin is the spin after work that came alone, and between two offers of the
	// CPU to other threads, which take 0.9 µs.
	BriefSpin = 5 * time.Microsecond
	// priceHalfLife is how soon the price of a wake falls again after useless ones.
	priceHalfLife = 40 * time.Millisecond
	// YieldEvery is how long a participant keeps goroutines and timers off its P.
	// Without yields, timers were 19 ms late.
	YieldEvery = 200 * time.Microsecond
	// RetireAfter is how long a worker sleeps before it exits. goleak waits 0.4 s. Each
	// time the timer runs out the runtime shuffles its threads, which at 100 ms cost a
	// program that kept both cores busy about 10%.
	RetireAfter = 250 * time.Millisecond
	// StallTime is how long a full pool must have finished nothing before a waiter takes its
	// workers for deadlocked, and works beyond the width.
	StallTime = time.Second
	// maxPace is the most steps between two readings of the clock, however short they are.
	maxPace = 128
	// ProcsLifetime is how long a reading of GOMAXPROCS, which takes a lock, is believed.
	ProcsLifetime = time.Millisecond
)

// These follow from the others.
const (
	radixBits = 3 // log2(Radix)
	// lotteryBits has calls that run alone learnt from about once in 8 times learnEvery.
	lotteryBits = 17
	// priceMemory is how soon a loop that has stopped sharing forgets two thirds of the price.
	priceMemory = 2 * maxTrial
	// noiseMemory is how soon two thirds of the noise is forgotten. The most cover is then bought every 2 s at worst.
	noiseMemory = 2 * premium * premium * priceHalfLife
	// minTail is the shortest piece, which takes about as long as a steal between distant cores.
	minTail = minPiece / 4
	// cutPrice is what running in pieces adds to a loop between distant cores.
	cutPrice = minPiece / 2
	// unknownShare is what each share of a first call is taken for, until the clock shows more.
	unknownShare = looks / 2 * minPiece
	// Turn is how long a worker stays with one source while others wait. Moving costs 0.3 µs.
	Turn = YieldEvery / 2
	// RowsPerWorker is how many whole rows balance to within 3%. With fewer, rows are cut too.
	RowsPerWorker = piecesPerShare / 2
	// PausesPerLook keeps reading the clock to a small part of a spin, at 27 ns a pause.
	PausesPerLook = looks / 2
)

// TimeOf is how long so many units take, or an hour if that is less.
func TimeOf(units int, each float32) time.Duration {
	// Comparing the bits needs no constant from memory, which may be a cache miss.
	const hour = 0x54518c2e
	if d := float32(units) * each; math.Float32bits(d) < hour {
		return time.Duration(d)
	}
	return time.Hour
}

// fit is how many times each goes into d, up to limit.
func fit(d, each time.Duration, limit int) int { return int(min(d/each, time.Duration(limit))) }
