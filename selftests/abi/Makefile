# SPDX-License-Identifier: GPL-2.0
#
# For use as a folder of a recent kernel's tools/testing/selftests. armstack uses build.mk.

include sources.mk

CFLAGS += -O2 -Wall -D_GNU_SOURCE -I..
LDFLAGS += -static -pthread
TEST_GEN_PROGS := abi_test storm

include ../lib.mk

$(OUTPUT)/abi_test: $(ABI_COMMON) $(ABI_TEST)
	$(LINK.c) $^ -o $@

$(OUTPUT)/storm: $(ABI_COMMON)
