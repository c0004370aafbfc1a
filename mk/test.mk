# SPDX-License-Identifier: GPL-2.0
#
# make test: every test in HOST_TESTS, GUEST_TESTS and ICOUNT_TESTS, or those that match TESTS.
# With SKIPS=FILE, a skip that the file does not list is a failure.
#
# SOURCE_TESTS are host tests that record from either source. SOURCE=module or SOURCE=perf runs
# only those and the SOURCE_ICOUNT_TESTS, and builds only the SOURCE_TEST_FILES that they need.

ifneq ($(filter-out perf module,$(SOURCE))$(word 2,$(SOURCE)),)
$(error SOURCE=$(SOURCE) is not a source: choose perf or module)
endif
ifneq ($(SOURCE),)
$(foreach list,HOST_TESTS HOST_TEST_FILES GUEST_TESTS GUEST_TEST_FILES ICOUNT_TESTS,$(eval $(list) :=))
endif
HOST_TESTS += $(SOURCE_TESTS)
HOST_TEST_FILES += $(B)/host/armstack
ICOUNT_TESTS += $(SOURCE_ICOUNT_TESTS)
GUEST_TEST_FILES += $(SOURCE_TEST_FILES)

PACKAGES_test += $(GUEST_PACKAGES) python3 g++ g++-$(TRIPLE_armhf) g++-$(TRIPLE_$(GUEST_ABI))
PACKAGES_kselftests += $(PACKAGES_test)

RUN_TESTS = PYTHONPATH=selftests/lib:selftests/record PYTHONDONTWRITEBYTECODE=1 \
	selftests/lib/run_tests.py --root $(B)/tests-root --skips "$$SKIPS"

.PHONY: test kselftests
kselftests: $(GUEST_TESTS) $(ICOUNT_TESTS) $(GUEST_TEST_FILES)

test: guest kselftests $(HOST_TESTS) $(HOST_TEST_FILES)
	$(Q)$(RUN_TESTS) --only "$$TESTS" \
		--host $(HOST_TESTS) --guest $(GUEST_TESTS) --icount $(ICOUNT_TESTS)
