// Package atomic has the engine's atomic types, which the build tag sim replaces.
package atomic
