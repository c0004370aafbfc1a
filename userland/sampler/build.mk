# SPDX-License-Identifier: MIT
#
# libarmstack, in $(B)/arm: libarmstack.a, libarmstack.so, and the proof that its handler is safe.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

SAMPLER := userland/sampler
SAMPLER_SONAME := libarmstack.so.0
SAMPLER_SHARED_SRCS := $(SAMPLER)/preload.c $(SAMPLER)/interpose.c
SAMPLER_SRCS := $(filter-out $(SAMPLER_SHARED_SRCS),$(wildcard $(SAMPLER)/*.c)) $(UNWIND_SRCS) \
	$(SELF_SAMPLING_SRCS) userland/capture/perf/ring.c $(wildcard $(addprefix userland/lib/, \
	elf/*.c events/*.c perfdata/callchain.c perfdata/writer.c procfs/maps.c procfs/text.c))
SAMPLER_INTERPOSED := pthread_create sigaction signal _exit
SAMPLER_API := $(shell sed -n 's/^\s*\(armstack_\w*\);/\1/p' $(SAMPLER)/libarmstack.map)

# Everything is compiled again, position-independent, in a flavour of its own.
CC_pic = $(CC_arm) -fPIC -fno-semantic-interposition -U_FORTIFY_SOURCE
$(eval $(call flavour-rules,pic))
$(B)/pic/$(UNWIND)/%.o: EXTRA_CFLAGS += $(UNWIND_CFLAGS)
SAMPLER_OBJECTS := $(call objects,pic,$(SAMPLER_SRCS))

# As a recipe, $(call sampler-merge,SYMBOLS) makes one object in which only those are global.
define sampler-merge
$(call link,pic,-r -nostdlib -Wl$(comma)--wrap=write)
$(Q)$(CROSS_COMPILE)objcopy $(1:%=--keep-global-symbol=%) $@
endef

# The proof: link what the signal-safe entry points can reach, with no libc but the names in
# signal-safe.txt. Any other call is an undefined reference.
SAMPLER_SAFE_ROOTS := handle_signal armstack_backtrace armstack_mark armstack_mark_interval \
	armstack_now
SAMPLER_PROOF_FLAGS = -static -nostdlib -Wl,--gc-sections,--wrap=write,--entry=handle_signal \
	-T $(SAMPLER)/signal-safe.ld $(SAMPLER_SAFE_ROOTS:%=-Wl,--require-defined=%) \
	$(shell sed -n 's/^\w\+$$/-Wl,--defsym=&=handle_signal/p' $(SAMPLER)/signal-safe.txt) -lgcc

$(B)/pic/signal-safe: $(SAMPLER_OBJECTS) $(SAMPLER)/signal-safe.txt $(SAMPLER)/signal-safe.ld
	$(call link,pic,$(SAMPLER_PROOF_FLAGS))

$(B)/pic/static.o: $(SAMPLER_OBJECTS) $(SAMPLER)/libarmstack.map $(B)/pic/signal-safe
	$(call sampler-merge,$(SAMPLER_API))

$(B)/pic/shared.o: $(SAMPLER_OBJECTS) $(call objects,pic,$(SAMPLER_SHARED_SRCS)) \
		$(SAMPLER)/libarmstack.map $(B)/pic/signal-safe
	$(call sampler-merge,$(SAMPLER_API) $(SAMPLER_INTERPOSED))

$(B)/arm/libarmstack.a: $(B)/pic/static.o
	$(call say,AR,$@)
	$(Q)mkdir -p $(@D) && rm -f $@ && $(CROSS_COMPILE)ar rcsD $@ $<

# Bound at load, so the handler never enters the loader; never unloaded, as the handler stays.
SAMPLER_SO_FLAGS := -shared -pthread -ldl -Wl,-soname,$(SAMPLER_SONAME),-z,now,-z,nodelete,-z,defs \
	-Wl,--gc-sections,-Bsymbolic-functions,--version-script=$(SAMPLER)/libarmstack.map \
	-static-libgcc

$(B)/arm/libarmstack.so: $(B)/pic/shared.o
	$(call link,pic,$(SAMPLER_SO_FLAGS))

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
