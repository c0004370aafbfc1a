# SPDX-License-Identifier: GPL-2.0

MODULE_TESTS := $(KSELFTEST)/module
MODULE_PROGRAMS := cow_test callchain_test page_fault_test lifecycle_test commands_test fuzz_test \
	culprits stress bench

$(MODULE_PROGRAMS:%=$(MODULE_TESTS)/%): $(MODULE_TESTS)/%: \
		$(call objects,arm,selftests/module/%.c selftests/module/harness.c selftests/module/client.c)
	$(call link,arm,-static -pthread)

$(call objects,arm,selftests/module/culprits.c): \
	EXTRA_CFLAGS := -funwind-tables -fno-optimize-sibling-calls -fno-ipa-icf -fno-ipa-cp

$(MODULE_TESTS)/bench.sh: selftests/module/bench.sh
	$(copy)

GUEST_TESTS += $(MODULE_TESTS)/cow_test
ICOUNT_TESTS += $(addprefix $(MODULE_TESTS)/,page_fault_test callchain_test lifecycle_test)
SOURCE_ICOUNT_TESTS += $(addprefix $(MODULE_TESTS)/,commands_test fuzz_test)
HOST_TESTS += selftests/module/build_test.py selftests/module/stacks_test.py

# The tests' own modules. Like armstack.ko, they are built from a copy, if the kernel takes modules.
TEST_MODULE_SOURCES := $(wildcard selftests/module/kernel/*) module/abi.h
NOT_USER_C += $(TEST_MODULE_SOURCES)
SOURCE_TEST_FILES += $(B)/test-modules/stamp
$(B)/test-modules/stamp: $(TEST_MODULE_SOURCES) $(B)/kernel.stamp | $(B)/module.stamp
	$(call say,MODULE,$(@D))
	$(Q)rm -rf $(@D) $(KSELFTEST)/record/*.ko && mkdir -p $(@D) $(KSELFTEST)/record
	$(Q)cp $(TEST_MODULE_SOURCES) $(@D) && cp --parents $(UNWIND)/plain/*.h $(@D)
	+$(Q)[ ! -f $(MODULE) ] || { $(MAKE) -s -C $(KERNEL) M=$(@D) ARCH=arm \
		CROSS_COMPILE=$(KERNEL_CROSS_COMPILE) modules >&2 && cp $(@D)/*.ko $(KSELFTEST)/record; }
	$(Q)touch $@

.PHONY: stress-module bench-module
PACKAGES_stress-module += $(GUEST_PACKAGES)
# With lpj=, a CPU that comes on line does not spend a quarter of a second timing its delay loop.
stress-module: guest $(MODULE_TESTS)/stress $(MODULE_TESTS)/fuzz_test
	$(Q)IN=$(MODULE_TESTS) TIMEOUT=$${TIMEOUT:-3600} BOOTARGS="lpj=2000000 $$BOOTARGS" \
		$(RUN_GUEST) '/stress $(or $(CYCLES),1000) $(or $(SAMPLES),1000000) && \
		/fuzz_test $(or $(FUZZ_STEPS),20000) $(or $(SEED),2)'

PACKAGES_bench-module += $(GUEST_PACKAGES)
bench-module: guest $(MODULE_TESTS)/bench $(MODULE_TESTS)/bench.sh
	$(Q)IN=$(MODULE_TESTS) ICOUNT=1 $(RUN_GUEST) /bench.sh
