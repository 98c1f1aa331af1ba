// Package bench compares Spindle with serial code and with other runtimes. Each
// benchmark's name ends in /impl=NAME. GOMAXPROCS sets the number of workers.
//
// Command figures runs them interleaved and writes the tables.
package bench
