# SPDX-License-Identifier: GPL-2.0
#
# The kernel that the guest boots and the module is built against: KDIR, or else Debian's, which
# PATCHED=1 gives the series, and BARE=1 builds without perf, kprobes and tracing.

BARE_LINUX := $(filter-out 0,$(BARE))
KERNEL_FEATURES := $(if $(BARE_LINUX),module.config phone.config,armstack.config tracing.config)
KERNEL_FEATURES += $(if $(BARE_LINUX),,$(TESTS_CONFIG))
KERNEL_CONFIGS := $(addprefix configs/,$(PLATFORM_CONFIGS) $(KERNEL_FEATURES))
STOCK_KERNEL := $(CACHE)/linux-$(PLATFORM)$(if $(BARE_LINUX),-bare)
PATCHED_LINUX := $(if $(filter-out 0,$(PATCHED)),$(STOCK_KERNEL)-patched)

# $(call build-linux,SOURCE,OUTPUT)
build-linux = scripts/build-linux $(1) $(2) '$(PLATFORM_DTBS)' $(KERNEL_CONFIGS)

ifeq ($(KDIR),)
ifneq ($(and $(BARE_LINUX),$(PATCHED_LINUX)),)
$(error BARE=1 leaves out perf, which is what PATCHED=1 patches: give only one of them)
endif
KERNEL := $(if $(PATCHED_LINUX),$(PATCHED_LINUX)/obj,$(STOCK_KERNEL))
KERNEL_CROSS_COMPILE := $(TRIPLE_armhf)-
PACKAGES += gcc-arm-linux-gnueabihf bc bison flex

# Making this file brings the kernel up to date; its time changes only if the kernel did.
$(B)/kernel.stamp: FORCE $(LINUX_SRC)/Makefile | setup
	+$(Q)$(call build-linux,$(LINUX_SRC),$(STOCK_KERNEL))
ifneq ($(PATCHED_LINUX),)
	$(Q)scripts/install-packages $(SERIES_PACKAGES) perl
	$(Q)scripts/patch-linux $(LINUX_SRC) $(STOCK_KERNEL) $(PATCHED_LINUX)
	+$(Q)$(call build-linux,$(PATCHED_LINUX)/source,$(KERNEL))
endif
	$(Q)scripts/stamp-kernel "$$KERNEL" $@
else
ifeq ($(if $(PATCHED_LINUX),$(origin PATCHED)),command line)
$(error PATCHED=1 is for Debian's kernel: patch your own with make apply KDIR=, and rebuild it)
endif
ifeq ($(if $(BARE_LINUX),$(origin BARE)),command line)
$(error BARE=1 is for Debian's kernel: KDIR= boots yours as you configured it)
endif
KERNEL := $(shell realpath -m -- '$(subst ','\'',$(value KDIR))')
KERNEL_CROSS_COMPILE := $(CROSS_COMPILE)

$(B)/kernel.stamp: FORCE
	$(Q)scripts/stamp-kernel "$$KERNEL" $@
endif

.PHONY: kernel
kernel: $(B)/kernel.stamp
