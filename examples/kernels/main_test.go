package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProgramsCheckOut(t *testing.T) { require.NoError(t, run()) }
