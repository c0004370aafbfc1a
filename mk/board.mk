# SPDX-License-Identifier: GPL-2.0
#
# BOARD chooses the guest's CPU, and with it the kernel and the ABI of the guest's programs.
# selftests/guest/boards.sh says how QEMU starts each one.

BOARDS := a9 a15 armv5
override BOARD := $(or $(strip $(BOARD)),a9)
ifneq ($(words $(BOARD)) $(filter $(BOARDS),$(BOARD)),1 $(BOARD))
$(error BOARD=$(BOARD) is not a board: choose one of $(BOARDS))
endif
export BOARD

ifeq ($(BOARD),armv5)
GUEST_ABI := armel
PLATFORM := versatile
PLATFORM_CONFIGS := qemu-vexpress.config qemu-versatile.config
PLATFORM_DTBS := versatile-pb.dtb
CROSS_COMPILE ?= arm-linux-gnueabi-
ifneq ($(findstring gnueabihf,$(CROSS_COMPILE)),)
$(error BOARD=armv5 cannot run the hard-float ARMv7 code of CROSS_COMPILE=$(CROSS_COMPILE))
endif
# Its programs are built apart, so that changing boards rebuilds nothing.
ifndef B
B := build/armv5
CACHE ?= build/cache
endif
else
GUEST_ABI := armhf
PLATFORM := vexpress
PLATFORM_CONFIGS := qemu-vexpress.config
TESTS_CONFIG := tests.config
PLATFORM_DTBS := vexpress-v2p-ca9.dtb vexpress-v2p-ca15-tc1.dtb
endif
