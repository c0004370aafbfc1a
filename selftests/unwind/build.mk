# SPDX-License-Identifier: GPL-2.0

UNWIND_TESTS := $(addprefix $(B)/unwind/,rules_test walk_test decoder_test fuzz_test \
	functions_test live_test live_fuzz_test spread_test)
UNWIND_TEST_SRCS := $(addprefix selftests/unwind/,fixture.c fuzz.c)

$(UNWIND_TESTS): $(B)/unwind/%: $(call objects,san,$(UNWIND_SRCS) $(UNWIND_TEST_SRCS) \
		$(wildcard userland/lib/elf/*.c) selftests/unwind/load.c selftests/unwind/%.c)
	$(call link,san,-lelf -lcapstone -liberty)

$(B)/unwind/functions_test: $(call objects,san,userland/symbols/functions.c)
$(B)/unwind/live_test: $(call objects,san,selftests/unwind/partners.c)
$(B)/unwind/live_fuzz_test: $(call objects,san,selftests/unwind/nonsense.c)

$(B)/unwind/cases: $(addprefix selftests/unwind/,frame.S code_cases.S runtime_cases.S \
		table_cases.S cases.lds expect.inc) | setup
	$(call say,AS,$@)
	@mkdir -p $(@D)
	$(Q)$(TRIPLE_armhf)-gcc -nostdlib -static -Wl,-z,noexecstack -T $(filter %.lds,$^) -o $@ \
		$(filter %.S,$^)

$(B)/unwind/static-c: $(addprefix selftests/oracle/programs/,control.c shapes.c) | setup
$(B)/unwind/static-c++: selftests/oracle/programs/exceptions.cc | setup
$(B)/unwind/static-c $(B)/unwind/static-c++:
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(TRIPLE_armhf)-$(if $(filter %.cc,$^),g++,gcc) -O2 -static -pthread -o $@ $^

HOST_TESTS += $(UNWIND_TESTS) selftests/unwind/freestanding_test.py
HOST_TEST_FILES += $(addprefix $(B)/unwind/,cases static-c static-c++)
PACKAGES_test += libelf-dev libcapstone-dev gcc-$(TRIPLE_armhf) g++-$(TRIPLE_armhf)

WALKED := $(KSELFTEST)/record
$(WALKED)/shapes: selftests/unwind/shapes.c | setup
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(TRIPLE_$(GUEST_ABI))-gcc -O2 -pthread -D_GNU_SOURCE -Wall -Wextra -Werror -o $@ $<

$(WALKED)/lodger-%.so: selftests/unwind/lodger.S | setup
	$(call say,AS,$@)
	@mkdir -p $(@D)
	$(Q)$(TRIPLE_$(GUEST_ABI))-gcc -shared -nostdlib -Wl,-z,noexecstack -DSIZE=$* -DNAME=lodger_$* \
		-o $@ $<

$(WALKED)/wrong_rules: $(call objects,arm,$(addprefix selftests/unwind/,wrong_rules.c nonsense.c)) \
		$(HELPER_PARTS_arm)
	$(call link,arm,$(HELPER_LIBS_arm))

$(WALKED)/loader.so: $(ORACLE)/loader.so
	$(copy)

$(WALKED)/stale-start: $(ORACLE_SOURCES)/stale_starts.S $(WALKED)/loader.so
	$(call say,AS,$@)
	$(Q)$(freestanding) -DENTRY_IN_C -DROUNDS=4000000 -no-pie -Wl,--no-as-needed \
		-Wl,--dynamic-linker=/kselftest/record/loader.so $^

# For selftests/record/walks_test.py.
SOURCE_TEST_FILES += $(addprefix $(WALKED)/,shapes wrong_rules lodger-8.so lodger-24.so stale-start)

FUZZ_SECONDS ?= 300
PACKAGES_fuzz-unwind += clang libclang-rt-dev

$(B)/unwind/fuzzer: $(UNWIND_SRCS) $(UNWIND_TEST_SRCS) $(UNWIND_HEADERS) | setup
	$(call say,CC,$@)
	@mkdir -p $(@D)/corpus
	$(Q)clang -O1 -g -Iuserland $(SANITIZE) -fsanitize=fuzzer -o $@ $(filter %.c,$^)

.PHONY: fuzz-unwind bench-unwind
fuzz-unwind: $(B)/unwind/fuzzer
	@mkdir -p selftests/unwind/findings
	$(Q)$< -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -len_control=0 -timeout=5 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=selftests/unwind/findings/ $(<D)/corpus

$(B)/unwind/bench-root/%: selftests/unwind/bench.c selftests/bench/chain.c \
		$(call objects,arm,selftests/unwind/fixture.c $(UNWIND_SRCS))
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(ARM_CC) $(COMMON_CFLAGS) -$* -static -o $@ $^

# So that the benchmark cannot rot unseen.
HOST_TEST_FILES += $(B)/unwind/bench-root/O2

PACKAGES_bench-unwind += $(GUEST_PACKAGES)
bench-unwind: guest $(B)/unwind/bench-root/O2 $(B)/unwind/bench-root/O0
	$(Q)IN=$(B)/unwind/bench-root ICOUNT=1 $(RUN_GUEST) \
		'for level in O2 O0; do echo "| 100 frames, -$$level | instructions a frame |"; /$$level; done'
