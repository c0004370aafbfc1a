# SPDX-License-Identifier: GPL-2.0

BOARD_TEST := selftests/boards/board_test.py
BOARD_PROGRAM := $(B)/board-root/errands

$(call objects,arm,selftests/boards/errands.c): EXTRA_CFLAGS := -fno-optimize-sibling-calls
$(BOARD_PROGRAM): $(call objects,arm,selftests/boards/errands.c)
	$(call link,arm)

SOURCE_TESTS += $(BOARD_TEST)
SOURCE_TEST_FILES += $(BOARD_PROGRAM)
PACKAGES_test += linux-perf

# make test-board: this test alone, without building all the others first.
PACKAGES_test-board += $(GUEST_PACKAGES) python3 linux-perf
.PHONY: test-board
test-board: guest $(BOARD_PROGRAM)
	$(Q)$(RUN_TESTS) --host $(BOARD_TEST)
