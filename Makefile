# SPDX-License-Identifier: GPL-2.0
#
# One non-recursive build: each part describes itself in its own build.mk.
# docs/development.md explains the variables that they share.

VERSION := 0.1.0

include mk/board.mk

B ?= build
CACHE ?= $(B)/cache
CROSS_COMPILE ?= arm-linux-gnueabihf-

override B := $(abspath $(B))
override CACHE := $(abspath $(CACHE))

MAKEFLAGS += --no-builtin-rules --no-print-directory -j$(shell nproc)
# Kbuild must not see this command line: it gives other meanings to some of the names.
MAKEOVERRIDES :=
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

Q := $(if $(V),,@)
# Progress goes to stderr, so that the stdout of make run is the guest's alone.
say = @printf '  %-7s %s\n' '$(1)' '$(patsubst $(B)/%,%,$(2))' >&2

include mk/setup.mk mk/compile.mk mk/kernel.mk mk/guest.mk
include $(wildcard userland/lib/*/build.mk) userland/build.mk
include $(wildcard userland/*/build.mk) $(filter-out userland/%,$(wildcard */build.mk))
include $(wildcard selftests/*/build.mk)
include mk/test.mk mk/lint.mk mk/install.mk

.PHONY: all clean distclean FORCE
all: $(ALL)

# The cache stays: it takes minutes to fill.
clean:
	$(Q)[ ! -d $(B) ] || find $(B) -mindepth 1 -maxdepth 1 ! -path $(CACHE) -exec rm -rf {} +

distclean:
	$(Q)rm -rf $(B)

-include $(shell find $(B) -path $(CACHE) -prune -o -name '*.dep' -print 2>/dev/null)
