#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# In the guest: what a user would type on a board.
set -e
exec 2>&1

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

cd /out
mount-disk
[ ! -f /armstack.ko ] || show insmod /armstack.ko
show armstack check

if [ -f /armstack.ko ]; then
	show armstack record -e cow -o cow.data -- freeze
	show armstack report -i cow.data --pid worker --top 3
fi

# The first CPU serves the SD card, and there a transfer would count as running, not waiting.
show armstack record -- taskset -c $(($(nproc) - 1)) freeze
show armstack report --top 2
show armstack report --format html -o report.html
