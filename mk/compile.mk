# SPDX-License-Identifier: GPL-2.0
#
# Any foo.c compiles to $(B)/FLAVOUR/foo.o, in these flavours:
#   host  this machine          san    this machine, under ASan and UBSan
#   arm   CROSS_COMPILE         armel  Debian's soft-float ARMv5 compiler

CFLAGS ?= -O2 -g
COMMON_CFLAGS = -std=gnu11 -Wall -Wextra -Werror -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-Iuserland -Iselftests/lib -isystem $(LINUX_SRC)/tools/testing/selftests
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

ARM_CC = $(CROSS_COMPILE)gcc
ARM_CXX = $(CROSS_COMPILE)g++

CC_host = $(CC)
CC_san = $(CC) $(SANITIZE)
CC_arm = $(ARM_CC) -ffunction-sections -fdata-sections
CC_armel = $(TRIPLE_armel)-gcc -ffunction-sections -fdata-sections

FLAVOURS := host san arm armel

# $(call objects,FLAVOUR,SOURCES)
objects = $(patsubst %,$(B)/$(1)/%.o,$(basename $(2)))

# Naming another compiler or other flags rebuilds what the old ones made.
define flavour-rules
$(B)/$(1)/compiler: FORCE | setup
	@mkdir -p $$(@D)
	@echo '$$(CC_$(1)) $$(CFLAGS)' | cmp -s - $$@ || echo '$$(CC_$(1)) $$(CFLAGS)' >$$@

$(B)/$(1)/%.o: %.c $(B)/$(1)/compiler | $(LINUX_SRC)/Makefile
	$$(call say,CC,$$@)
	@mkdir -p $$(@D)
	$(Q)$$(CC_$(1)) $$(COMMON_CFLAGS) $$(CFLAGS) $$(EXTRA_CFLAGS) -MMD -MP -MF $$@.dep -c -o $$@ $$<

$(B)/$(1)/%.o: %.S $(B)/$(1)/compiler
	$$(call say,AS,$$@)
	@mkdir -p $$(@D)
	$(Q)$$(CC_$(1)) -Iuserland $$(EXTRA_CFLAGS) -MMD -MP -MF $$@.dep -c -o $$@ $$<
endef
$(foreach flavour,$(FLAVOURS),$(eval $(call flavour-rules,$(flavour))))

# As a recipe, $(call link,FLAVOUR[,FLAGS]) links the target from its objects and archives.
define link
$(call say,LD,$@)
@mkdir -p $(@D)
$(Q)$(CC_$(1)) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(2)
endef

# As a recipe, $(copy) installs the first prerequisite as the target.
copy = $(Q)install -D $< $@

# $(call build-go,GOARM)
define build-go
$(call say,GO,$@)
$(Q)GOCACHE=$(CACHE)/go GOOS=linux GOARCH=arm GOARM=$(1) CGO_ENABLED=0 go build -o $@ $<
endef

# $(call musl-flags,UNPACKED,ABI) makes GCC use the musl-dev package that was unpacked there.
musl-folder = $(dir $(1))$(3)/$(subst gnu,musl,$(TRIPLE_$(2)))
musl-flags = -mmusl -isystem $(call musl-folder,$(1),$(2),usr/include) -include stddef.h \
	-B$(call musl-folder,$(1),$(2),usr/lib) -L$(call musl-folder,$(1),$(2),lib) -static-libgcc
