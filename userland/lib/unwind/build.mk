# SPDX-License-Identifier: MIT

UNWIND := userland/lib/unwind
UNWIND_SRCS := $(wildcard $(UNWIND)/*.c $(UNWIND)/*/*.c)
UNWIND_HEADERS := $(wildcard $(UNWIND)/*.h $(UNWIND)/*/*.h)

# The compiler must not turn a loop into a call of memset, nor add calls of its own.
UNWIND_CFLAGS := -ffreestanding -fno-tree-loop-distribute-patterns -fno-stack-protector

$(foreach flavour,$(FLAVOURS),$(call objects,$(flavour),$(UNWIND_SRCS))): \
	EXTRA_CFLAGS += $(UNWIND_CFLAGS)
