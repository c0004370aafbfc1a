# SPDX-License-Identifier: GPL-2.0

RECORD_TESTS := $(KSELFTEST)/record
RECORD_PROGRAMS := selftests/record/programs
PROGRAM_CFLAGS := -O2 -funwind-tables -fomit-frame-pointer -pthread -D_GNU_SOURCE \
	-Wall -Wextra -Werror

# $(call record-program,NAME,SOURCE,FLAGS)
define record-program
SOURCE_TEST_FILES += $(RECORD_TESTS)/$(1)
$(RECORD_TESTS)/$(1): $(RECORD_PROGRAMS)/$(2) $(RECORD_PROGRAMS)/program.h | setup
	$$(call say,CC,$$@)
	@mkdir -p $$(@D)
	$(Q)$(TRIPLE_$(GUEST_ABI))-gcc $(PROGRAM_CFLAGS) $(3) -o $$@ $$<
endef
NO_BUILD_ID := -Wl,--build-id=none
PRELINKED := -Wl,-Ttext-segment=0x50000000
$(eval $(call record-program,waits-arm,waits.c,-marm))
$(eval $(call record-program,waits-thumb,waits.c,-mthumb))
$(eval $(call record-program,waits-static,waits.c,-mthumb -static))
$(eval $(call record-program,blocking,blocking.c,))
$(eval $(call record-program,freezes,freezes.c,))
$(eval $(call record-program,bursts,bursts.c,))
$(eval $(call record-program,rally,rally.c,))
$(eval $(call record-program,neighbour,neighbour.c,))
$(eval $(call record-program,unplug,unplug.c,))
$(eval $(call record-program,scenes,scenes.c,-no-pie))
$(eval $(call record-program,humble,humble.c,))
$(eval $(call record-program,swapped,swapped.c,))
$(eval $(call record-program,wakeups,wakeups.c,))
$(eval $(call record-program,tenants,tenants.c,))
$(eval $(call record-program,one.so,tenant.c,-shared -fPIC -marm -DNAME=in_one))
$(eval $(call record-program,two.so,tenant.c,-shared -fPIC -marm -DNAME=in_two))
$(eval $(call record-program,first.so,plugin.c,-shared -fPIC -DNAME=in_first))
$(eval $(call record-program,second.so,plugin.c,-shared -fPIC -DNAME=in_second))
$(eval $(call record-program,prelinked.so,plugin.c,-shared -fPIC -DNAME=in_prelinked \
	$$(PRELINKED) $$(NO_BUILD_ID)))

NO_TABLES := -fno-unwind-tables -fno-asynchronous-unwind-tables
GUEST_MUSL := $(call debs,$(GUEST_ABI),musl,musl-dev)
$(eval $(call record-program,starts,starts.c,$$(NO_TABLES)))
$(eval $(call record-program,starts-musl,starts.c,$$(NO_TABLES) -static \
	$$(call musl-flags,$$(GUEST_MUSL),$$(GUEST_ABI))))
$(RECORD_TESTS)/starts-musl: | $(GUEST_MUSL)

LODGER := -shared -fPIC -marm -nostdlib -Wl,-e,exported_top,-Bsymbolic,--build-id $(NO_TABLES)
$(eval $(call record-program,lodgings,lodgings.c,$$(NO_TABLES)))
$(eval $(call record-program,lodger.so,lodger.c,$$(LODGER)))
$(eval $(call record-program,large.so,lodger.c,$$(LODGER) -DBALLAST=3000000))
SOURCE_TEST_FILES += $(RECORD_TESTS)/lodger-lld.so
$(RECORD_TESTS)/lodger-lld.so: $(RECORD_PROGRAMS)/lodger.c $(RECORD_PROGRAMS)/program.h | setup
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)clang --target=$(TRIPLE_$(GUEST_ABI)) -fuse-ld=lld -O2 $(LODGER) -o $@ $<
SOURCE_TESTS += selftests/record/places_test.py
PACKAGES_test += clang lld

SOURCE_TEST_FILES += $(RECORD_TESTS)/chain-go
$(RECORD_TESTS)/chain-go: $(RECORD_PROGRAMS)/chain.go | setup
	$(call build-go,$(if $(filter armel,$(GUEST_ABI)),5,7))

SOURCE_TEST_FILES += $(RECORD_TESTS)/armstack-armel
$(RECORD_TESTS)/armstack-armel: $(B)/armel/armstack
	$(copy)

GUEST_TEST_FILES += $(RECORD_TESTS)/armstack-coarse
$(RECORD_TESTS)/armstack-coarse: $(call objects,arm,userland/main.c selftests/record/coarse_clock.c) \
		$(HELPER_PARTS_arm)
	$(call link,arm,$(HELPER_LIBS_arm) -s -Wl$(comma)--wrap=ring_next_time$(comma)--wrap=read_stamp)

$(B)/san/record_test: $(call objects,san,selftests/record/record_test.c) $(HELPER_PARTS_san)
	$(call link,san,$(HELPER_LIBS_san))

SOURCE_TEST_FILES += $(RECORD_TESTS)/culprits
$(RECORD_TESTS)/culprits: $(KSELFTEST)/module/culprits
	$(copy)

SOURCE_TEST_FILES += $(RECORD_TESTS)/freeze
$(RECORD_TESTS)/freeze: $(DEMO_ROOT)/usr/bin/freeze
	$(copy)

# Debian's perf for ARM, whose recordings the report must read.
HOST_TEST_FILES += $(call armhf,perf,linux-perf)

PACKAGES_bench-flight += $(GUEST_PACKAGES) python3
.PHONY: bench-flight
bench-flight: guest $(B)/host/armstack $(RECORD_TESTS)/freezes
	$(Q)PYTHONPATH=selftests/lib PYTHONDONTWRITEBYTECODE=1 selftests/record/flight_bench.py

SOURCE_TESTS += $(patsubst %,selftests/record/%_test.py, \
	core walks waits reasons follow starts bursts hotplug memory hooks suspend swap \
	flight targets findings)
HOST_TESTS += $(B)/san/record_test \
	$(filter-out $(SOURCE_TESTS),$(wildcard selftests/record/*_test.py))
PACKAGES_test += linux-perf gcc-arm-linux-gnueabi libc6-dev-armel-cross golang-go

# make test-source: core_test.py alone, without building all the others first.
CORE_PROGRAMS := waits-thumb wakeups scenes tenants one.so two.so culprits
PACKAGES_test-source += $(GUEST_PACKAGES) python3
.PHONY: test-source
test-source: guest $(B)/host/armstack $(CORE_PROGRAMS:%=$(RECORD_TESTS)/%)
	$(Q)SOURCE=$(or $(SOURCE),module) $(RUN_TESTS) --host selftests/record/core_test.py
