# SPDX-License-Identifier: GPL-2.0
#
# The helper: $(B)/arm/armstack, static, and $(B)/host/armstack.

# Only libarmstack samples itself, so these two are not in the helper.
SELF_SAMPLING_SRCS := userland/capture/perf/self.c userland/lib/sys/sys.c
ARMSTACK_SRCS := $(filter-out userland/sampler/% $(SELF_SAMPLING_SRCS), \
	$(wildcard userland/*/*.c userland/*/*/*.c userland/*/*/*/*.c))
ARMSTACK_LIBS := -lelf -lz -liberty -ljansson -lzstd -llzma -lm
LIBRARY_PACKAGES := libelf-dev zlib1g-dev libiberty-dev libjansson-dev
PACKAGES += $(LIBRARY_PACKAGES) libzstd-dev liblzma-dev libdw-dev

# libdw would take the device's helper past its 1.5 MB, so only the host's reads DWARF.
DWARF_READER := userland/symbols/dwarf.c
left-out = $(if $(ABI_$(1)),$(DWARF_READER),userland/symbols/no_dwarf.c)

ABI_arm := $(ARM_ABI)
ABI_armel := armel
sysroot = $(CACHE)/$(ABI_$(1))/libraries/usr

# Debian's libzstd would add 650 KB to the helper. Most of that is for higher levels and older
# formats, which lib/perfdata/compress.c never reaches. The linker takes nothing from an archive for
# a weak reference, so the helper links a copy in which the references to those parts are weak.
zstd-root = $(CACHE)/$(ABI_$(1))/zstd/usr
ZSTD_UNUSED := double_fast|lazy|opt|v0[1-7]
lzma-root = $(CACHE)/$(ABI_$(1))/lzma/usr
LZMA_USERS := userland/symbols/debugdata.c userland/formats/page.c

# The page is embedded packed. Its scripts run in this order.
PAGE := userland/formats/page
PAGE_SCRIPTS := $(patsubst %,$(PAGE)/%.js,common choices data timeline steering waits calls flame main)
$(B)/page.xz: $(wildcard $(PAGE)/*) | setup
	@mkdir -p $(@D)
	$(Q){ cat $(PAGE)/page.html; echo '<style>'; cat $(PAGE)/page.css; printf '</style>\n\0'; \
		cat $(PAGE_SCRIPTS); printf '\0'; } | xz --check=crc32 --lzma2=preset=9,dict=64KiB >$@

# ARMv5 has no Thumb-2, so there the parts that no sample passes through are compiled for size.
COLD_PARTS := cmd formats profile remote symbols

# libperf is compiled here from Debian's kernel source, with the headers that it comes with.
LIBPERF_SRCS := $(addprefix lib/perf/,core.c cpumap.c threadmap.c evsel.c mmap.c xyarray.c lib.c) \
	lib/zalloc.c
LIBPERF_USER := userland/capture/perf/event.c
LIBPERF_CFLAGS := $(addprefix -isystem $(LINUX_SRC)/tools/,lib/perf/include lib include \
	arch/x86/include)

# The helper never sets a locale, so glibc's messages need none of its code for translations.
HELPER_LDFLAGS := -Wl,--gc-sections,--wrap=__dcgettext,--wrap=dcgettext

define helper-rules
HELPER_OBJECTS_$(1) := $(call objects,$(1),$(filter-out $(left-out),$(ARMSTACK_SRCS)))
HELPER_PARTS_$(1) := $$(HELPER_OBJECTS_$(1)) $(call objects,$(1),$(LIBPERF_SRCS:%=libperf/%))
HELPER_LIBS_$(1) := $(if $(ABI_$(1)),-static -L$(B)/$(1)/zstd -L$(sysroot)/lib/$(TRIPLE_$(ABI_$(1))) \
	-L$(lzma-root)/lib/$(TRIPLE_$(ABI_$(1))) $$(HELPER_LDFLAGS),-ldw) $(ARMSTACK_LIBS)

ifneq ($(ABI_$(1)),)
$$(HELPER_OBJECTS_$(1)) $(B)/$(1)/userland/main.o: \
	$(call debs,$(ABI_$(1)),libraries,$(LIBRARY_PACKAGES))
$(B)/$(1)/userland/%.o: COMMON_CFLAGS += -isystem $(sysroot)/include -isystem $(zstd-root)/include \
	-DIS_DEVICE_HELPER=true
$(B)/$(1)/userland/lib/perfdata/compress.o: $(B)/$(1)/zstd/libzstd.a
$(call objects,$(1),$(LZMA_USERS)): $(call debs,$(ABI_$(1)),lzma,liblzma-dev)
$(call objects,$(1),$(LZMA_USERS)): EXTRA_CFLAGS += -isystem $(lzma-root)/include

$(B)/$(1)/zstd/libzstd.a: $(call debs,$(ABI_$(1)),zstd,libzstd-dev) $(B)/$(1)/compiler
	$$(call say,OBJCOPY,$$@)
	@mkdir -p $$(@D)
	$(Q)cp $(zstd-root)/lib/$(TRIPLE_$(ABI_$(1)))/libzstd.a $$@
	$(Q)$(TRIPLE_$(ABI_$(1)))-nm -Ag --defined-only --quiet $$@ | \
		sed -En 's/.*:zstd_($(ZSTD_UNUSED))\.o:.* //p' >$$(@D)/unused
	$(Q)$(TRIPLE_$(ABI_$(1)))-objcopy --weaken-symbols=$$(@D)/unused $$@
endif

ifeq ($(ABI_$(1)),armel)
$(foreach part,$(COLD_PARTS),$(B)/$(1)/userland/$(part)/%.o): EXTRA_CFLAGS += -Os
endif

$(call objects,$(1),$(LIBPERF_USER)): EXTRA_CFLAGS += $(LIBPERF_CFLAGS)
$(B)/$(1)/userland/main.o: EXTRA_CFLAGS += -DARMSTACK_VERSION='"$(VERSION)"'
$(B)/$(1)/userland/formats/page.o: $(B)/page.xz
$(B)/$(1)/userland/formats/page.o: EXTRA_CFLAGS += -Wa,-I$(B)

$(B)/$(1)/libperf/%.o: $(B)/$(1)/compiler | $(LINUX_SRC)/Makefile
	$$(call say,CC,$$@)
	@mkdir -p $$(@D)
	$(Q)$$(CC_$(1)) $$(CFLAGS) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(LIBPERF_CFLAGS) \
		-c -o $$@ $(LINUX_SRC)/tools/$$*.c

$(B)/$(1)/armstack: $(B)/$(1)/userland/main.o $$(HELPER_PARTS_$(1))
	$$(call link,$(1),$$(HELPER_LIBS_$(1)) $(if $(ABI_$(1)),$$(STRIP_FLAG)))
endef
comma := ,
# Empty it to profile or debug the helper itself.
STRIP_FLAG ?= -s
$(foreach flavour,$(FLAVOURS),$(eval $(call helper-rules,$(flavour))))

ALL += $(B)/arm/armstack $(B)/host/armstack

# With the one for CPUs before ARMv7, which --adb and --ssh then find by themselves.
.PHONY: helpers
PACKAGES_helpers += gcc-$(TRIPLE_armel) libc6-dev-armel-cross
helpers: $(B)/host/armstack $(B)/arm/armstack $(B)/armel/armstack
LINT_CFLAGS += -DARMSTACK_VERSION='""' -idirafter $(call sysroot,arm)/include \
	-idirafter $(call zstd-root,arm)/include -idirafter $(call lzma-root,arm)/include
LINT_DEPS += $(call debs,$(ARM_ABI),libraries,$(LIBRARY_PACKAGES)) \
	$(call debs,$(ARM_ABI),zstd,libzstd-dev) $(call debs,$(ARM_ABI),lzma,liblzma-dev)

$(GUEST)/usr/bin/armstack: $(B)/arm/armstack
	$(copy)
guest: $(GUEST)/usr/bin/armstack
