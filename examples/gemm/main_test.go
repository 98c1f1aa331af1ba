package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProductsCheckOut(t *testing.T) {
	require.NoError(t, run[float32](1, 3))
	require.NoError(t, run[float32](16, 40))
	require.NoError(t, run[float64](67, 3))
	require.ErrorContains(t, run[float64](0, 3), "-n is 0")
}
