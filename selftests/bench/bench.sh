#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# bench.sh [PART...]: what armstack and its peers cost, by the clock. In the counting guest a
# nanosecond is an instruction. On a board, run it as root from a writable copy of its folder.
# PEERS=0 leaves perf out. SOURCES names those of armstack's sources that are measured.
set -u

cd "$(dirname "$0")" || exit
PATH=$PWD:$PATH
# So that each run of Python does the same work.
export PYTHONDONTWRITEBYTECODE=1 PYTHONHASHSEED=1
LIVE_STACK=/sys/module/kernel/parameters/perf_live_stack
LONGEST_WALK=/sys/module/armstack/parameters/longest_walk

calc() {
	awk "BEGIN { printf \"$1\", $2 }"
}

has_perf_events() {
	[ -e /proc/sys/kernel/perf_event_paranoid ]
}

has() {
	[ "$1" != perf ] || [ "${PEERS:-1}" != 0 ] || return
	[ "$1" != perf ] || has_perf_events || return
	command -v "$1" >/dev/null || { echo "  skipped: $1 is not installed"; false; }
}

# Leaves the command's own time in $elapsed, and all the CPU time spent in $cpu.
# usage: timed 'RECORDER...' COMMAND...
timed() {
	recorder=$1
	shift
	rm -f data data.old elapsed
	# shellcheck disable=SC2086
	measure cpu cpu $recorder measure elapsed elapsed "$@" >/dev/null 2>log || cat log >&2
	elapsed=$(cat elapsed) cpu=$(cat cpu)
}

baseline() {
	cat "$(command -v "$1")" >/dev/null # so that the first run does not pay for reading it
	timed '' "$@"
	base=$elapsed
	echo "$* ($(calc %.2f "$base / 1e9") s)"
}

summary() {
	sed -n "s/^armstack: \([0-9]*\) samples in .* s, \(.*\)% whole stacks, \([0-9]*\) lost.*/\\$1/p" log
}

# The fixed cost is what is spent before the command starts and after it ends.
row() {
	printf '  %-26s %6s%% slower %5s M fixed %7s B a sample  %s\n' "$1" \
		"$(calc %.2f "100 * ($elapsed / $base - 1)")" "$(calc %.0f "($cpu - $elapsed) / 1e6")" \
		"$(calc %.0f "$(wc -c <data) / $2")" "${3-}"
}

with_armstack() {
	for source in $SOURCES; do
		timed "armstack record --source $source -o data --" "$@"
		row "armstack, $source" "$(summary 1)" "$(summary 2)% whole, $(summary 3) lost"
	done
}

with_perf() {
	mode=$1
	shift
	has perf || return
	timed "perf record -N -B -e cpu-clock -F 1000 --call-graph $mode -o data --" "$@"
	samples=$(perf report -i data --stats 2>/dev/null | awk '/SAMPLE/ { print $3; exit }')
	row "perf $mode" "${samples:-1}" "$([ "$samples" ] || echo '(the whole file: perf cannot read it)')"
}

part_compressed() {
	for stack in still moving; do
		baseline deep $stack
		for source in $SOURCES; do
			timed "armstack record --source $source -z -o data --" deep $stack
			row "armstack -z, $source" "$(summary 1)"
		done
	done
}

part_synthetic() {
	for stack in still moving; do
		baseline deep $stack
		with_armstack deep $stack
		with_perf dwarf deep $stack
		baseline deep-fp $stack
		with_perf fp deep-fp $stack
	done
}

stock() {
	has "$1" || return
	baseline "$@"
	with_armstack "$@"
	with_perf dwarf "$@"
}

part_stock() {
	stock sqlite3 -init work.sql :memory: .quit
	stock xz -6 -T1 -c /usr/bin/sqlite3 /usr/bin/lua5.4 /bin/busybox /lib/arm-linux-gnueabihf/libc.so.6 \
		/lib/arm-linux-gnueabihf/libm.so.6 /usr/bin/armstack
	# Interpreters hash addresses, so random ones change how much work they do. The other programs
	# keep them: a stack at the very top of the address space makes each dump shorter.
	export FIXED_ADDRESSES=1
	stock lua5.4 work.lua
	stock python3.11 work.py
	unset FIXED_ADDRESSES
}

part_frames() {
	echo "one backtrace, warm"
	# A stack that crosses a page costs one more system call, and where it lies is random.
	for _ in 1 2 3 4 5; do
		frames libarmstack.so armstack_backtrace
	done
	frames libc.so.6 backtrace
	# By tables alone, which is its fastest way.
	UNW_ARM_UNWIND_METHOD=4 frames libunwind.so.8 unw_backtrace
}

part_burst() {
	echo "10,000 page faults under 100 frames"
	for source in $SOURCES; do
		timed "armstack record --source $source -e page-faults -o data --" deep faults
		echo "  armstack, $source  $(summary 1) samples, $(summary 2)% whole, $(summary 3) lost"
	done
	has perf || return
	for size in 8192 32768; do
		timed "perf record -N -B -e page-faults -c 1 --call-graph dwarf,$size -o data --" deep faults
		echo "  perf dwarf,$size  $(perf report -i data --stats 2>/dev/null |
			awk '/SAMPLE/ { print $3; exit }') samples"
	done
}

# usage: waits_row 'OPTIONS' COMMAND...
waits_row() {
	options=$1
	shift
	timed "armstack record $options -o data --" "$@"
	waits=$(awk '$3 == "samples" { n = $2 } $1 == "context-switches" { n = $2 }
		$2 == "more" { n += $1 } END { print n }' log)
	echo "  record $options: $waits waits, $(calc %.0f "$waits * 1e9 / $elapsed") a second," \
		"$(summary 3) lost, $(calc %.0f "($elapsed - $base) / $waits") a wait"
}

part_switches() {
	baseline relay
	for source in $SOURCES; do
		waits_row "--source $source -a" relay
		waits_row "--source $source -a --no-wakers" relay
		waits_row "--source $source -a -e context-switches" relay
		waits_row "--source $source -a -e context-switches --no-wakers" relay
		waits_row "--source $source -a -e context-switches --min-wait 1" relay
	done
	baseline relay hurried
	for source in $SOURCES; do
		waits_row "--source $source -a" relay hurried
	done
}

part_interrupts() {
	[ -e $LONGEST_WALK ] || { echo "  skipped: armstack.ko is not loaded"; return; }
	echo "the longest that one sample keeps interrupts off"
	for shape in ordinary deep large paged; do
		echo 0 >$LONGEST_WALK
		timed 'armstack record --source module -o data --' shapes $shape
		printf '  %-10s %8s  %s%% whole\n' $shape "$(cat $LONGEST_WALK)" "$(summary 2)"
	done
}

# What stays in memory after a recording of that many rounds of short-lived processes.
memory_after() {
	# shellcheck disable=SC2016
	armstack record -a -o /dev/null -- sh -c '
		for i in $(seq $1); do deep faults; seq 2000 | sort | gzip | wc; sleep 0.2; done >/dev/null
		cat /proc/$PPID/smaps' sh "$1" 2>log |
		awk '/^[0-9a-f]+-/ { ring = /perf_event/ } /^Rss:/ && !ring { sum += $2 } END { print sum }'
}

part_system() {
	for _ in $(seq 200); do
		sleep 100000 &
		sleepers="${sleepers-} $!"
	done
	sleep 1
	echo "record -a with $(find /proc -maxdepth 1 -name '[0-9]*' | wc -l) processes"
	start=$(measure now)
	ready=$(armstack record -a -o data -- measure now 2>log)
	echo "  sampling, and every process read, after $(calc %.0f "($ready - $start) / 1e6") M"
	for rounds in 3 30; do
		echo "  $(memory_after $rounds) KiB resident besides the rings after $rounds rounds"
	done
	# shellcheck disable=SC2086
	kill $sleepers
}

dump_row() {
	title=$1 size=$2
	shift 2
	timed "measure dump $size" "$@"
	printf '  %-28s %6s%% slower\n' "$title" "$(calc %.2f "100 * ($elapsed / $base - 1)")"
}

part_kernel() {
	has_perf_events || { echo "  skipped: the kernel has no perf events"; return; }
	baseline deep still
	dump_row 'no stack' 0 deep still
	dump_row '512 B' 512 deep still
	dump_row '32 KiB, mostly unused' 32768 deep still
	baseline deep full
	dump_row '32 KiB' 32768 deep full
	baseline deep-fp still
	dump_row 'frame pointers' fp deep-fp still
}

[ $# -gt 0 ] || set -- synthetic stock compressed frames burst switches interrupts system kernel
[ -e $LONGEST_WALK ] || [ ! -e /armstack.ko ] || insmod /armstack.ko
if [ -z "${SOURCES-}" ]; then
	SOURCES=
	for source in module perf; do
		! armstack record --source $source -o /dev/null -- true 2>/dev/null ||
			SOURCES="$SOURCES $source"
	done
fi
sleep 5 # until the work that follows a boot has died down
echo "Linux $(uname -r)"
[ ! -e $LIVE_STACK ] || echo "dumps bounded to the live stack: $(cat $LIVE_STACK)"
for part; do
	echo
	echo "== $part"
	"part_$part" || [ $? != 127 ] || exit
done
