# SPDX-License-Identifier: GPL-2.0

MODULE_TESTS := $(KSELFTEST)/module
MODULE_PROGRAMS := cow_test callchain_test page_fault_test lifecycle_test culprits stress bench

$(MODULE_PROGRAMS:%=$(MODULE_TESTS)/%): $(MODULE_TESTS)/%: \
		$(call objects,arm,selftests/module/%.c selftests/module/harness.c)
	$(call link,arm,-static -pthread)

$(call objects,arm,selftests/module/culprits.c): \
	EXTRA_CFLAGS := -funwind-tables -fno-optimize-sibling-calls -fno-ipa-icf -fno-ipa-cp

$(MODULE_TESTS)/bench.sh: selftests/module/bench.sh
	$(copy)

GUEST_TESTS += $(MODULE_TESTS)/cow_test
ICOUNT_TESTS += $(addprefix $(MODULE_TESTS)/,page_fault_test callchain_test lifecycle_test)
HOST_TESTS += selftests/module/build_test.py selftests/module/stacks_test.py

.PHONY: stress-module bench-module
PACKAGES_stress-module += $(GUEST_PACKAGES)
stress-module: guest $(MODULE_TESTS)/stress
	$(Q)IN=$(MODULE_TESTS) TIMEOUT=$${TIMEOUT:-3600} $(RUN_GUEST) '/stress $(CYCLES)'

PACKAGES_bench-module += $(GUEST_PACKAGES)
bench-module: guest $(MODULE_TESTS)/bench $(MODULE_TESTS)/bench.sh
	$(Q)IN=$(MODULE_TESTS) ICOUNT=1 $(RUN_GUEST) /bench.sh
