package native

import (
	"context"
	"os/exec"
	"strings"
)

// Version names the driver's runtime package and its compiler, as they describe themselves.
func (d *Driver) Version() string {
	compiler := firstLine(d.compiler, "--version")
	if d.debianPackage == "" {
		return compiler
	}
	return d.debianPackage + " " + firstLine("dpkg-query", "--show", `--showformat=${Version}\n`, d.debianPackage) + ", built with " + compiler
}

func firstLine(command string, args ...string) string {
	out, err := exec.CommandContext(context.Background(), command, args...).Output()
	line, _, _ := strings.Cut(string(out), "\n")
	if err != nil || line == "" {
		return "(version unknown)"
	}
	return line
}
