#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In the guest: instructions per fault with the module absent, idle and tracing.
set -eu

bench=$(dirname "$0")/bench
events=/sys/kernel/debug/tracing/events/armstack

if [ -f /armstack.ko.missing ]; then
	echo "Skipped: $(cat /armstack.ko.missing)"
	exit
fi

printf '%-40s %10s %10s\n' "instructions per fault, $(uname -r)" zero-fill copy
"$bench" "module absent"
insmod /armstack.ko
export ARMSTACK_SOURCE=perf
"$bench" "loaded, idle"
for event in cow page_fault; do
	echo 1 >$events/$event/enable
	"$bench" "ftrace, $event"
	echo 0 >$events/$event/enable
done
for event in cow faults; do
	armstack record -e $event -o /tmp/perf.data -- "$bench" "armstack record -e $event" \
		2>/tmp/summary || { cat /tmp/summary >&2; exit 1; }
done
"$bench" "idle again"
