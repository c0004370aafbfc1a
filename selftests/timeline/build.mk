# SPDX-License-Identifier: GPL-2.0
#
# These link the timeline without any source or command, and answer for the machine themselves.

TIMELINE_TESTS := $(addprefix $(B)/san/selftests/timeline/,replay_test lifetime_test \
	syscalls_test ties_test)
TIMELINE_TEST_SRCS := selftests/timeline/replay.c $(UNWIND_SRCS) $(wildcard userland/timeline/*.c) \
	userland/capture/clock.c userland/capture/ties.c \
	$(addprefix userland/lib/,elf/image.c elf/identity.c files/dex.c files/java.c \
		heap/heap.c heap/names.c heap/table.c \
		perfdata/callchain.c procfs/kallsyms.c procfs/maps.c procfs/text.c)

$(TIMELINE_TESTS): %: %.o $(call objects,san,$(TIMELINE_TEST_SRCS))
	$(call link,san,-liberty -ljansson)

HOST_TESTS += $(TIMELINE_TESTS)
