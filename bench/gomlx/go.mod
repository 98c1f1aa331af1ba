module github.com/gomlx/compute/spindlebench

go 1.26.0

require github.com/gomlx/compute v0.1.45

require (
	github.com/pkg/errors v0.9.1 // indirect
	golang.org/x/exp v0.0.0-20260908205506-85c1c2202aba // indirect
)
