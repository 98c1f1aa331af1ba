module github.com/gomlx/compute/spindlebench

go 1.27.0

require github.com/gomlx/compute v0.1.50

require (
	github.com/pkg/errors v0.9.1 // indirect
	golang.org/x/exp v0.0.0-20261211212107-2c960c75c82f // indirect
)
