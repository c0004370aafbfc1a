# SPDX-License-Identifier: MIT
#
# libarmstack, in $(B)/arm: libarmstack.a, libarmstack.so, and the proof that its handler is safe.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

SAMPLER := userland/sampler
SAMPLER_SONAME := libarmstack.so.0
SAMPLER_SHARED_SRCS := $(wildcard $(SAMPLER)/shared/*.c)
SAMPLER_SRCS := $(filter-out $(SAMPLER)/linked.c,$(wildcard $(SAMPLER)/*.c $(SAMPLER)/libc/*.c)) \
	$(UNWIND_SRCS) $(SELF_SAMPLING_SRCS) userland/lib/sys/entry.S userland/capture/perf/ring.c \
	$(wildcard $(addprefix userland/lib/,elf/*.c events/*.c files/dex.c files/java.c files/zip.c \
	perfdata/callchain.c perfdata/writer.c procfs/maps.c procfs/text.c))
SAMPLER_HOOKS := $(shell sed -En 's/^(HOOK.[^,]*, |GIVES_UP.|SETS_HANDLER.)(\w+).*/\2/p' \
	$(SAMPLER_SHARED_SRCS))
SAMPLER_API := $(shell sed -n 's/^\s*\(armstack_\w*\);/\1/p' $(SAMPLER)/libarmstack.map)

# Everything is compiled again, position-independent, in a flavour of
# its own. The compiler must not turn a loop in libc/ into a call of the function that it is in.
SAMPLER_CFLAGS := -fPIC -fno-semantic-interposition -U_FORTIFY_SOURCE -fno-stack-protector \
	-DIS_FREESTANDING
SAMPLER_LIBC_CFLAGS := -fno-builtin -fno-tree-loop-distribute-patterns -Wno-nonnull-compare
TOOLS_arm = $(CROSS_COMPILE)
TOOLS_armel = $(TRIPLE_armel)-

# $(call sampler-merge,FLAVOUR,SYMBOLS) makes one object in which only those are global.
define sampler-merge
$(call link,pic-$(1),-r -nostdlib -lgcc)
$(Q)$(TOOLS_$(1))objcopy $(2:%=--keep-global-symbol=%) $@
$(Q)$(TOOLS_$(1))objcopy $(foreach name,$(SAMPLER_HOOKS),--redefine-sym=hook_$(name)=$(name)) $@
endef

# The proof: link what the signal-safe entry points can reach, without program.h's way into the
# program's C library. A call that leaves the library is then an undefined reference.
SAMPLER_SAFE_ROOTS := handle_signal armstack_backtrace armstack_mark armstack_mark_interval \
	armstack_now
SAMPLER_PROOF_FLAGS = -static -nostdlib -Wl,--gc-sections,--entry=handle_signal \
	-T $(SAMPLER)/signal-safe.ld $(SAMPLER_SAFE_ROOTS:%=-Wl,--require-defined=%) -lgcc

# It needs no other library, and has the hash table that old Android knows.
SAMPLER_SO_FLAGS := -shared -nostdlib -Wl,-soname,$(SAMPLER_SONAME),-z,defs \
	-Wl,--gc-sections,-Bsymbolic,--hash-style=sysv,--version-script=$(SAMPLER)/libarmstack.map
# This byte of e_flags names the floating-point ABI. The library passes no such argument, and without
# the byte the loaders of both ABIs take it. Old Debian's demands the attribute of its own ABI instead.
FLOAT_ABI_BYTE := 37

define sampler-rules
CC_pic-$(1) = $$(CC_$(1)) $(SAMPLER_CFLAGS)
$(call flavour-rules,pic-$(1))
$(B)/pic-$(1)/$(UNWIND)/%.o: EXTRA_CFLAGS += $(UNWIND_CFLAGS)
$(B)/pic-$(1)/$(SAMPLER)/libc/%.o: EXTRA_CFLAGS += $(SAMPLER_LIBC_CFLAGS)
SAMPLER_OBJECTS_$(1) := $(call objects,pic-$(1),$(SAMPLER_SRCS))

$(B)/pic-$(1)/signal-safe: $$(SAMPLER_OBJECTS_$(1)) $(SAMPLER)/signal-safe.ld
	$$(call link,pic-$(1),$$(SAMPLER_PROOF_FLAGS))

$(B)/pic-$(1)/%.attributes: $(SAMPLER)/attributes.S $(B)/pic-$(1)/compiler
	$(Q)$$(CC_pic-$(1)) $$(if $$(filter shared,$$*),-DIS_SHARED) -c -o $$@.o $$<
	$(Q)$$(TOOLS_$(1))objcopy --dump-section=.ARM.attributes=$$@ $$@.o

$(B)/pic-$(1)/static.o: $$(SAMPLER_OBJECTS_$(1)) $(call objects,pic-$(1),$(SAMPLER)/linked.c) \
		$(SAMPLER)/libarmstack.map $(B)/pic-$(1)/signal-safe $(B)/pic-$(1)/static.attributes
	$$(call sampler-merge,$(1),$(SAMPLER_API))
	$(Q)$$(TOOLS_$(1))objcopy --update-section=.ARM.attributes=$$(filter %.attributes,$$^) $$@

$(B)/pic-$(1)/shared.o: $$(SAMPLER_OBJECTS_$(1)) $(call objects,pic-$(1),$(SAMPLER_SHARED_SRCS)) \
		$(SAMPLER)/libarmstack.map $(B)/pic-$(1)/signal-safe
	$$(call sampler-merge,$(1),$(SAMPLER_API) $(SAMPLER_HOOKS:%=hook_%))

$(B)/$(1)/libarmstack.a: $(B)/pic-$(1)/static.o
	$$(call say,AR,$$@)
	$(Q)mkdir -p $$(@D) && rm -f $$@ && $$(TOOLS_$(1))ar rcsD $$@ $$<

$(B)/$(1)/libarmstack.so: $(B)/pic-$(1)/shared.o $(B)/pic-$(1)/shared.attributes
	$$(call link,pic-$(1),$$(SAMPLER_SO_FLAGS))
	$(Q)$$(TOOLS_$(1))objcopy --update-section=.ARM.attributes=$$(filter %.attributes,$$^) $$@
	$(Q)printf '\0' | dd of=$$@ bs=1 seek=$(FLOAT_ABI_BYTE) conv=notrunc status=none
endef
$(foreach flavour,arm armel,$(eval $(call sampler-rules,$(flavour))))

helpers: $(B)/armel/libarmstack.a $(B)/armel/libarmstack.so
ALL += $(B)/arm/libarmstack.a $(B)/arm/libarmstack.so

$(GUEST)/usr/lib/libarmstack.so: $(B)/arm/libarmstack.so
	$(copy)
	$(Q)ln -sf libarmstack.so $(@D)/$(SAMPLER_SONAME)
guest: $(GUEST)/usr/lib/libarmstack.so

# As a recipe, $(call sampler-install,DESTDIR,PREFIX,LIBDIR).
define sampler-install
$(call say,INSTALL,$(1)$(3)/libarmstack.so)
$(Q)install -D -m 644 $(SAMPLER)/armstack.h '$(1)$(2)/include/armstack.h'
$(Q)install -D -m 644 $(B)/arm/libarmstack.a '$(1)$(3)/libarmstack.a'
$(Q)install -m 755 $(B)/arm/libarmstack.so '$(1)$(3)/$(SAMPLER_SONAME)'
$(Q)ln -sf $(SAMPLER_SONAME) '$(1)$(3)/libarmstack.so'
$(Q)sed 's|@PREFIX@|$(2)|; s|@LIBDIR@|$(3)|; s|@VERSION@|$(VERSION)|' $(SAMPLER)/libarmstack.pc.in | \
	install -D -m 644 /dev/stdin '$(1)$(3)/pkgconfig/libarmstack.pc'
endef

.PHONY: install-library
install-library: $(B)/arm/libarmstack.a $(B)/arm/libarmstack.so
	$(call sampler-install,$(DESTDIR),$(PREFIX),$(LIBDIR))
