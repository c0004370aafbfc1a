#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In the guest: Debian's perf, a client that knows only mainline, records registers and stacks.

cd /tmp || exit
echo 'TAP version 13'
echo '1..3'
failed=0
number=0

# expect NAME PATTERN OPTION...: record a workload, and count the pattern in the raw dump.
expect() {
	name=$1 pattern=$2
	shift 2
	number=$((number + 1))
	rm -f perf.data
	perf record --no-buildid --no-bpf-event "$@" -- \
		sh -c 'for i in 1 2 3; do seq 50000 >/dev/null; usleep 10000; done' >log 2>&1
	perf report -D >dump 2>>log
	count=$(grep -c -E "$pattern" dump)
	echo "# $count of $(grep -c PERF_RECORD_SAMPLE dump) samples"
	if [ "$count" -gt 0 ]; then
		echo "ok $number $name"
	else
		sed 's/^/# /' log
		echo "not ok $number $name"
		failed=1
	fi
}

expect 'perf gets user registers' '^\.+ pc +0x0*[1-9a-f]' -e cpu-clock --call-graph dwarf
expect 'perf gets user stacks at context switches' 'ustack: size [1-9]' \
	-e context-switches -c 1 --call-graph dwarf
expect 'perf gets switch records' 'PERF_RECORD_SWITCH OUT' -e context-switches -c 1 --switch-events
exit $failed
