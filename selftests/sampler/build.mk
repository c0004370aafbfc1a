# SPDX-License-Identifier: GPL-2.0
#
# libarmstack's tests. make soak-library takes SAMPLES samples, a million by default.

SAMPLER_TESTS := $(KSELFTEST)/sampler
SAMPLER_STAGE := $(B)/sampler-stage
SAMPLER_TEST_CFLAGS := -I$(SAMPLER) -fno-optimize-sibling-calls -fno-builtin
SAMPLER_LINK := -L$(B)/arm -larmstack -pthread
LINT_CFLAGS += -I$(SAMPLER)
PACKAGES_test += pkgconf linux-perf

$(B)/arm/selftests/sampler/%.o: EXTRA_CFLAGS += $(SAMPLER_TEST_CFLAGS)

$(SAMPLER_TESTS)/api_test: $(call objects,arm,selftests/sampler/api_test.c) $(B)/arm/libarmstack.a
	$(call link,arm,-static -pthread)

$(SAMPLER_TESTS)/scenes: $(call objects,arm,selftests/sampler/scenes.c) $(B)/arm/libarmstack.so
	$(call link,arm,$(SAMPLER_LINK))

$(SAMPLER_TESTS)/soak: selftests/sampler/soak.cc selftests/sampler/work.h $(B)/arm/libarmstack.so
	$(call say,CXX,$@)
	@mkdir -p $(@D)
	$(Q)$(ARM_CXX) -O2 -Wall -Wextra -Werror $(SAMPLER_TEST_CFLAGS) -o $@ $< $(SAMPLER_LINK)

# Only one of the two has a build id: the library tells files apart with or without.
$(SAMPLER_TESTS)/plugin_a.so: PLUGIN := -DNAME=plugin_a -DWORDS=4 -Wl,--section-start=.own=0x700
$(SAMPLER_TESTS)/plugin_b.so: PLUGIN := -DNAME=plugin_b -DWORDS=40 \
	-Wl,--section-start=.own=0x800,--build-id=none
$(SAMPLER_TESTS)/plugin_%.so: selftests/sampler/plugin.c $(B)/arm/compiler
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(ARM_CC) -O2 -shared -fPIC -nostdlib -Wl,--hash-style=sysv $(PLUGIN) \
		-Wl,--section-start=.text=0x600,-z,norelro,--section-start=.dynamic=0x2000 -o $@ $<

MUSL_RUNTIME := $(call debs,$(GUEST_ABI),musl-runtime,musl)
MUSL_LOADER := ld-musl-$(if $(filter armhf,$(GUEST_ABI)),armhf,arm).so.1
SAMPLER_MUSL = $(call musl-flags,$(GUEST_MUSL),$(GUEST_ABI)) \
	-L$(call musl-folder,$(MUSL_RUNTIME),$(GUEST_ABI),lib)
SAMPLER_PROGRAM = $(TRIPLE_$(GUEST_ABI))-gcc -O2 -D_GNU_SOURCE -Wall -Wextra -Werror -pthread \
	$(SAMPLER_TEST_CFLAGS) -o $@ $<

$(B)/tests-root/lib/$(MUSL_LOADER): $(MUSL_RUNTIME)
	$(Q)install -D $(call musl-folder,$<,$(GUEST_ABI),lib)/libc.so $@

# $(call sampler-program,NAME,SOURCE,FLAGS)
define sampler-program
$(SAMPLER_TESTS)/$(1): selftests/sampler/$(2) $(B)/arm/libarmstack.so $(B)/arm/libarmstack.a \
		| $(B)/tests-root/lib/$(MUSL_LOADER) $(call debs,$(GUEST_ABI),musl,musl-dev)
	$$(call say,CC,$$@)
	@mkdir -p $$(@D)
	$(Q)$$(SAMPLER_PROGRAM) $(3)
endef
$(eval $(call sampler-program,habits,habits.c,))
$(eval $(call sampler-program,habits-musl,habits.c,$$(SAMPLER_MUSL)))
$(eval $(call sampler-program,portable-musl,portable.c,$$(SAMPLER_MUSL) -L$(B)/arm -larmstack))
$(eval $(call sampler-program,portable-musl-static,portable.c,$$(SAMPLER_MUSL) $(B)/arm/libarmstack.a))
GUEST_TEST_FILES += $(addprefix $(SAMPLER_TESTS)/,habits-musl portable-musl portable-musl-static)
SOURCE_TEST_FILES += $(SAMPLER_TESTS)/habits
HOST_TESTS += selftests/sampler/test_habits.py
SOURCE_TESTS += selftests/sampler/test_timers.py

# As a user would: the manual's example, against the installed library, found by pkg-config.
$(SAMPLER_STAGE)/example.c: docs/library.md $(B)/arm/libarmstack.a $(B)/arm/libarmstack.so \
		$(SAMPLER)/libarmstack.pc.in
	$(call sampler-install,$(SAMPLER_STAGE),/opt/armstack,/opt/armstack/lib)
	$(Q)awk '/^```$$/ && on { exit } on; /^```c$$/ { on = 1 }' $< >$@

$(SAMPLER_TESTS)/example-static: LINKAGE := --static
$(SAMPLER_TESTS)/example $(SAMPLER_TESTS)/example-static: $(SAMPLER_STAGE)/example.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(ARM_CC) -O2 -Wall -Wextra -Werror $(LINKAGE) -o $@ $< $$(PKG_CONFIG_SYSROOT_DIR=$(<D) \
		PKG_CONFIG_LIBDIR=$(<D)/opt/armstack/lib/pkgconfig \
		pkg-config $(LINKAGE) --cflags --libs libarmstack)

$(SAMPLER_TESTS)/installed/$(SAMPLER_SONAME): $(SAMPLER_STAGE)/example.c
	$(Q)install -D $(<D)/opt/armstack/lib/$(@F) $@

SAMPLER_SOAK_FILES := $(addprefix $(SAMPLER_TESTS)/,soak plugin_a.so plugin_b.so)

GUEST_TESTS += $(SAMPLER_TESTS)/api_test
GUEST_TEST_FILES += $(SAMPLER_SOAK_FILES) \
	$(addprefix $(SAMPLER_TESTS)/,scenes example example-static installed/$(SAMPLER_SONAME))
HOST_TESTS += $(addprefix selftests/sampler/,test_linking.py test_recordings.py test_soak.py)
HOST_TEST_FILES += $(B)/host/armstack

export ARM_CC
export SAMPLER_PROOF = $(SAMPLER_OBJECTS_arm) $(SAMPLER_PROOF_FLAGS)

PACKAGES_soak-library += $(PACKAGES_test)

.PHONY: soak-library
soak-library: guest $(SAMPLER_SOAK_FILES) $(B)/host/armstack
	$(Q)SAMPLES=$(or $(SAMPLES),1000000) PYTHONPATH=selftests/lib PYTHONDONTWRITEBYTECODE=1 \
		selftests/sampler/test_soak.py

$(SAMPLER_TESTS)/enter: $(call objects,arm,selftests/sampler/enter.c)
	$(call link,arm,-static)

# make library-stacks ROOTFS=DIR: the library in a device's own programs, without root.
PACKAGES_library-stacks += python3 $(GUEST_PACKAGES) qemu-user binutils $(PACKAGES_helpers)
.PHONY: library-stacks
library-stacks: guest $(B)/arm/libarmstack.a $(ORACLE_PRELOADS) \
		$(addprefix $(SAMPLER_TESTS)/,enter plugin_a.so plugin_b.so)
	$(Q)SAMPLES=$(or $(SAMPLES),20000) PYTHONPATH=selftests/lib:selftests/oracle \
		PYTHONDONTWRITEBYTECODE=1 selftests/sampler/on_firmware.py $(PROGRAMS)
