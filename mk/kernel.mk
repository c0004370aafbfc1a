# SPDX-License-Identifier: GPL-2.0
#
# The kernel that the guest boots and the module is built against: KDIR, or else Debian's.

KERNEL_CONFIGS := $(addprefix configs/,$(PLATFORM_CONFIGS) armstack.config tracing.config)

ifeq ($(KDIR),)
KERNEL := $(CACHE)/linux-$(PLATFORM)
PACKAGES += gcc-arm-linux-gnueabihf bc bison flex

# Making this file brings the kernel up to date; its time changes only if the kernel did.
$(B)/kernel.stamp: FORCE $(LINUX_SRC)/Makefile | setup
	+$(Q)scripts/build-linux $(LINUX_SRC) $(KERNEL) '$(PLATFORM_DTBS)' $(KERNEL_CONFIGS)
	$(Q)scripts/stamp-kernel "$$KERNEL" $@
else
KERNEL := $(shell realpath -m -- '$(subst ','\'',$(value KDIR))')

$(B)/kernel.stamp: FORCE
	$(Q)scripts/stamp-kernel "$$KERNEL" $@
endif

.PHONY: kernel
kernel: $(B)/kernel.stamp
