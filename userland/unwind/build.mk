# SPDX-License-Identifier: MIT

UNWIND_SRCS := $(wildcard userland/unwind/*.c)

# The compiler must not turn a loop into a call of memset, nor add calls of its own.
UNWIND_CFLAGS := -ffreestanding -fno-tree-loop-distribute-patterns -fno-stack-protector

$(foreach flavour,$(FLAVOURS),$(call objects,$(flavour),$(UNWIND_SRCS))): \
	EXTRA_CFLAGS += $(UNWIND_CFLAGS)
