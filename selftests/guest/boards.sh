#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What differs between the boards that QEMU emulates. The script "run" includes this file.
# shellcheck disable=SC2034 # run reads the variables

# QEMU loads the initramfs in the middle of RAM, or at 128 MiB if that is lower. It must lie in the
# kernel's part, with the device tree after it, so the window shrinks too.
limit_memory() {
	local middle

	if [[ ! $1 =~ ^[1-9][0-9]{1,2}$ ]] || (($1 < 32 || $1 > kernel_mib || $1 % 4)); then
		die "MEM=$1 is not a size in MiB: give a multiple of 4 from 32 to $kernel_mib"
	fi
	kernel_mib=$1 out_mib=$(($1 / 4))
	middle=$(((kernel_mib + out_mib) / 2))
	root_mib=$((kernel_mib - (middle < 128 ? middle : 128) - 2))
}

# RAM is the kernel's part, then a window through which /out reaches the host.
choose_board() {
	local ram_address option tree

	machine=vexpress-$1 board_cpus=2 kernel_mib=768 out_mib=256 in_mib=256
	option=ARCH_VEXPRESS board_config=configs/qemu-vexpress.config
	case $1 in
	a9)
		ram_address=0x60000000 tree=vexpress-v2p-ca9.dtb
		;;
	a15)
		ram_address=0x80000000 tree=vexpress-v2p-ca15-tc1.dtb
		;;
	armv5)
		# The board takes 256 MiB at most, and QEMU loads the initramfs at 128 MiB.
		machine=versatilepb board_cpus=1 kernel_mib=192 out_mib=64 in_mib=48
		option=ARCH_VERSATILE board_config=configs/qemu-versatile.config
		ram_address=0 tree=versatile-pb.dtb
		;;
	*)
		die "BOARD=$1 is not a board: choose one of a9 a15 armv5"
		;;
	esac
	[ -z "${MEM-}" ] || limit_memory "$MEM"
	out_address=$((ram_address + (kernel_mib << 20)))
	dtb=$KERNEL/arch/arm/boot/dts/$tree

	grep -qx "CONFIG_$option=y" "$KERNEL/.config" ||
		die "BOARD=$1 needs a kernel with CONFIG_$option: see $board_config"
	[ "$1" != a15 ] || [ -f "$dtb" ] || die "BOARD=a15 needs its device tree, $dtb"
}

# keep_cpus DTB COUNT: the tree lists up to four, and the kernel would wait for each absent one.
keep_cpus() {
	local cpu

	for cpu in $(fdtget -l "$1" /cpus | grep '^cpu@' | tail -n "+$(($2 + 1))"); do
		fdtput -r "$1" "/cpus/$cpu"
	done
	fdtput -d "$1" /pmu interrupt-affinity 2>/dev/null || true
}

# The kernel would calibrate a Cortex-A9's timers, and get their rate wrong on a busy host.
fix_timer_rate() {
	local timer=/timer@1e000600 phandle=4096

	fdtget "$1" $timer reg >/dev/null 2>&1 || return 0
	fdtput -p -t s "$1" /twd-clock compatible fixed-clock
	fdtput "$1" /twd-clock '#clock-cells' 0
	fdtput "$1" /twd-clock clock-frequency 100000000
	fdtput "$1" /twd-clock phandle $phandle
	fdtput "$1" $timer clocks $phandle
}

# fit_device_tree DTB CPUS: edit a copy of the board's device tree to match what QEMU emulates.
fit_device_tree() {
	if [ "$machine" = versatilepb ]; then
		# Without an alias, the fourth serial port could take another's number.
		fdtput -t s "$1" /aliases serial3 /amba/fpga/uart@9000
	else
		keep_cpus "$1" "$2"
		fix_timer_rate "$1"
	fi
}
