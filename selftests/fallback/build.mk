# SPDX-License-Identifier: GPL-2.0
#
# The choice of a source, and what perf gives on a kernel with neither the module nor the patches.

FALLBACK_TESTS := $(KSELFTEST)/fallback
CALLERS := $(addprefix $(FALLBACK_TESTS)/callers-,apcs apcs-O0 gcc-fp thumb)

$(FALLBACK_TESTS)/callers-apcs: CALLERS_CFLAGS := -marm -mapcs-frame -fno-omit-frame-pointer
$(FALLBACK_TESTS)/callers-apcs-O0: CALLERS_CFLAGS := -marm -mapcs-frame -O0 -funwind-tables
$(FALLBACK_TESTS)/callers-gcc-fp: CALLERS_CFLAGS := -marm -fno-omit-frame-pointer
$(FALLBACK_TESTS)/callers-thumb: CALLERS_CFLAGS := -mthumb
$(CALLERS): selftests/fallback/callers.c selftests/record/programs/program.h | setup
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(TRIPLE_$(GUEST_ABI))-gcc -O2 -D_GNU_SOURCE -Wall -Wextra -Werror $(CALLERS_CFLAGS) -o $@ $<

$(FALLBACK_TESTS)/armstack-old: $(call objects,arm,userland/main.c selftests/fallback/old_kernel.c) \
		$(HELPER_PARTS_arm)
	$(call link,arm,$(HELPER_LIBS_arm) -s \
		$(addprefix -Wl$(comma)--wrap=,event_open read_record hotplug_is_a_danger))

GUEST_TEST_FILES += $(CALLERS) $(FALLBACK_TESTS)/armstack-old
HOST_TESTS += $(wildcard selftests/fallback/*_test.py)
