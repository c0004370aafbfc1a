// SPDX-License-Identifier: GPL-2.0

// Goroutines that grow their stacks, block, are preempted, panic and make the collector run.
package main

import (
	"os"
	"runtime"
	"sort"
	"strconv"
	"syscall"
)

var sink uint32

//go:noinline
func leaf(n uint32) {
	for i := uint32(0); i < n; i++ {
		sink += i
	}
}

//go:noinline
func middle(rounds int) {
	var pad [50]uint32
	for i := 0; i < rounds; i++ {
		pad[i%50]++
		leaf(30)
	}
	sink += pad[3]
}

//go:noinline
func nap() {
	left := syscall.Timespec{Nsec: 100000000}
	for syscall.Nanosleep(&left, &left) != nil {
	}
}

//go:noinline
func top(rounds int) {
	middle(rounds)
	nap()
}

//go:noinline
func deep(depth int) int {
	var large [1500]int
	if large[depth] = depth; depth == 0 {
		panic("bottom")
	}
	return deep(depth-1) + large[depth/2]
}

func mixed(done chan<- bool) {
	defer func() { done <- recover() != nil }()
	counts := map[string]int{}
	var keys []string
	for i := 0; i < 300; i++ {
		keys = append(keys, strconv.FormatFloat(float64(i*7919%1009)/7, 'f', 3, 64))
		counts[keys[i]]++
	}
	sort.Strings(keys)
	runtime.GC()
	deep(len(counts) % 7 * 3)
}

func main() {
	rounds := 2000
	if len(os.Args) > 1 {
		rounds, _ = strconv.Atoi(os.Args[1])
	}
	top(rounds)
	done := make(chan bool)
	go func() { top(rounds); done <- true }()
	go mixed(done)
	if !<-done || !<-done {
		os.Exit(1)
	}
}
