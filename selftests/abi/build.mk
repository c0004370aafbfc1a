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

# make test-perf: apart from make test, since perf brings Perl and Python along.
ABI_PERF := $(call armhf,perf,linux-perf)
PACKAGES_test-perf += $(GUEST_PACKAGES)

.PHONY: test-perf
test-perf: guest $(ABI_PERF)
	$(Q)rm -rf $(B)/perf-root && mkdir -p $(B)/perf-root
	$(Q)tar -c -C $(dir $(ABI_PERF)) --exclude=gconv --exclude=python3.* --exclude=perl \
		--exclude=perl-base lib usr/lib usr/bin/perf | tar -x -C $(B)/perf-root
	$(Q)cp selftests/abi/perf_client.sh $(B)/perf-root
	$(Q)IN=$(B)/perf-root $(RUN_GUEST) /perf_client.sh
