package native

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
)

// Version names the driver's runtime package and its compiler, as they describe themselves.
func (d *Driver) Version() string {
	compiler := firstLine(ask(d.compiler, "--version"))
	if d == OpenBLAS {
		compiler += "; it chose its " + firstLine(ask(d.binary, "kernel", "0", "0", "0")) + " kernel"
	}
	switch {
	case d.debianPackage != "":
		return d.debianPackage + " " + firstLine(ask("dpkg-query", "--show", `--showformat=${Version}\n`, d.debianPackage)) + ", built with " + compiler
	case d.header != "":
		return d.versionMacro + " " + d.macroValue() + ", built with " + compiler
	default:
		return compiler
	}
}

func (d *Driver) macroValue() string {
	macros := ask(d.compiler, standard, "-E", "-dM", "-include", d.header, "-x", "c++", "-")
	_, rest, _ := strings.Cut(macros, "#define "+d.versionMacro+" ")
	return firstLine(rest)
}

// ask returns what a command prints, which is nothing if it is missing.
func ask(command string, args ...string) string {
	out, _ := exec.CommandContext(context.Background(), command, args...).Output()
	return string(out)
}

func firstLine(answer string) string {
	line, _, _ := strings.Cut(answer, "\n")
	return cmp.Or(line, "(version unknown)")
}
