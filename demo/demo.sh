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
rm -f ./*.data
mount-disk
[ ! -f /armstack.ko ] || show insmod /armstack.ko
show armstack check

if [ -f /armstack.ko ]; then
	show armstack record -e cow -o cow.data -- freeze
	show armstack report -i cow.data --process worker
fi

show armstack record -- freeze
show armstack report --thread ui
show armstack report --format html -o report.html
