#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In the guest: instructions per operation with the module absent, idle, tracing and recording.
set -eu

bench=$(dirname "$0")/bench
events=/sys/kernel/debug/tracing/events/armstack

if [ -f /armstack.ko.missing ]; then
	echo "Skipped: $(cat /armstack.ko.missing)"
	exit
fi

# record SOURCE EVENT
record() {
	armstack record --source "$1" -e "$2" -o /tmp/perf.data -- \
		"$bench" "record --source $1 -e $2" 2>/tmp/summary || { cat /tmp/summary >&2; exit 1; }
}

printf '%-40s %10s %10s %10s %10s\n' "instructions, $(uname -r)" zero-fill copy round-trip mmap
"$bench" "module absent"
insmod /armstack.ko
"$bench" "loaded, idle"
if [ -d $events ]; then
	for event in cow page_fault; do
		echo 1 >$events/$event/enable
		"$bench" "ftrace, $event"
		echo 0 >$events/$event/enable
	done
	if [ -e /proc/sys/kernel/perf_event_paranoid ]; then
		record perf cow
		record perf faults
	fi
fi
for event in cow faults cs; do
	record module $event
done
"$bench" "idle again"
