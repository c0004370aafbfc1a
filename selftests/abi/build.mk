# SPDX-License-Identifier: GPL-2.0

include selftests/abi/sources.mk

abi-objects = $(call objects,arm,$(addprefix selftests/abi/,$(ABI_COMMON) $(1)))

$(KSELFTEST)/abi/abi_test: $(call abi-objects,$(ABI_TEST))
	$(call link,arm,-static -pthread)

$(KSELFTEST)/abi/storm: $(call abi-objects,storm.c)
	$(call link,arm,-static -pthread)

GUEST_TESTS += $(KSELFTEST)/abi/abi_test $(KSELFTEST)/abi/storm

# make storm: the long run, for a kernel built with configs/debug.config.
STORM_SAMPLES ?= 1000000
PACKAGES_storm += $(GUEST_PACKAGES)

.PHONY: storm
storm: guest $(KSELFTEST)/abi/storm
	$(Q)IN=$(KSELFTEST)/abi TIMEOUT=6000 $(RUN_GUEST) 'STORM_SAMPLES=$(STORM_SAMPLES) /storm'
