# SPDX-License-Identifier: GPL-2.0
#
# make bench [PARTS=] [PEERS=0] [SOURCE=] and make bench-android: the figures of
# docs/performance.md. make bench-files: the folder for a board.

BENCH := $(B)/bench/bench
BENCH_PEERS := $(call armhf,bench,linux-perf libunwind8 sqlite3 xz-utils lua5.4 python3.11-minimal \
	libpython3.11-stdlib)
BENCH_CFLAGS := -O2 -D_GNU_SOURCE -Wall -Wextra -Werror

$(BENCH)/deep $(BENCH)/deep-fp: selftests/bench/deep.c selftests/bench/chain.c
$(BENCH)/frames: selftests/bench/frames.c selftests/bench/chain.c
$(BENCH)/relay: selftests/bench/relay.c selftests/bench/chain.c
$(BENCH)/shapes: selftests/unwind/shapes.c
$(BENCH)/shapes: BENCH_CFLAGS += -pthread
$(BENCH)/measure: selftests/bench/measure.c

# armstack gets the program as Debian would build it; each peer gets what it cannot do without.
$(BENCH)/deep-fp: BENCH_CFLAGS += -marm -mapcs-frame -fno-omit-frame-pointer
$(BENCH)/frames: BENCH_CFLAGS += -funwind-tables

BENCH_PROGRAMS := $(addprefix $(BENCH)/,deep deep-fp frames relay shapes measure)
$(BENCH_PROGRAMS): | setup
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(ARM_CC) $(BENCH_CFLAGS) -o $@ $^

BENCH_SCRIPTS := $(addprefix $(BENCH)/,bench.sh work.sql work.lua work.py)
$(BENCH_SCRIPTS): $(BENCH)/%: selftests/bench/%
	$(copy)

$(B)/bench/.peers: $(BENCH_PEERS)
	@mkdir -p $(@D)
	$(Q)tar -c -C $(<D) --exclude=gconv --exclude='perl*' lib usr/bin usr/lib | tar -x -C $(@D)
	$(Q)touch $@

.PHONY: bench bench-files
PACKAGES_bench += $(GUEST_PACKAGES)
bench-files: $(BENCH_PROGRAMS) $(BENCH_SCRIPTS)
bench: guest bench-files $(B)/bench/.peers
	$(Q)IN=$(B)/bench ICOUNT=1 TIMEOUT=3600 $(RUN_GUEST) \
		'PEERS=$(PEERS) SOURCES="$(SOURCE)" /bench/bench.sh $(PARTS)'

.PHONY: bench-android
PACKAGES_bench-android += python3 $(GUEST_PACKAGES) qemu-user binutils gcc-$(TRIPLE_armel)
bench-android: guest $(BENCH)/measure $(addprefix $(B)/oracle/,collators.so libraries.so)
	$(Q)PYTHONPATH=selftests/lib:selftests/oracle PYTHONDONTWRITEBYTECODE=1 \
		selftests/bench/android.py $(PROGRAMS)

# So that the benchmark cannot rot unseen.
HOST_TEST_FILES += bench-files
