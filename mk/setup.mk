# SPDX-License-Identifier: GPL-2.0
#
# What the build takes from Debian: host packages, ARM packages and the kernel source.

ARM_ABI ?= $(if $(findstring gnueabi-,$(CROSS_COMPILE)),armel,armhf)
TRIPLE_armhf := arm-linux-gnueabihf
TRIPLE_armel := arm-linux-gnueabi

PACKAGES := gcc libc6-dev xz-utils linux-source gcc-$(TRIPLE_$(ARM_ABI)) libc6-dev-$(ARM_ABI)-cross

# Any target that runs a tool has "| setup". A goal adds its own packages in PACKAGES_<goal>.
.PHONY: setup
setup:
	$(Q)scripts/install-packages $(sort $(PACKAGES) \
		$(foreach goal,$(MAKECMDGOALS),$(PACKAGES_$(goal))))

# $(call debs,ARCH,NAME,PACKAGES[,--with-depends]) unpacks PACKAGES into $(CACHE)/ARCH/NAME.
debs = $(eval $(debs-rule))$(CACHE)/$(1)/$(2)/.unpacked
define debs-rule
ifndef debs-$(1)-$(2)
debs-$(1)-$(2) := defined
$(CACHE)/$(1)/$(2)/.unpacked: FORCE | setup
	$(Q)scripts/unpack-debs $(4) $(1) $(CACHE)/$(1)/$(2) $(3)
endif
endef

# $(call armhf,NAME,PACKAGES) does that for programs to run, so their dependencies come too.
armhf = $(call debs,armhf,$(1),$(2),--with-depends)

LINUX_SRC := $(CACHE)/linux-source

$(LINUX_SRC)/Makefile: | setup
	$(call say,UNPACK,$(LINUX_SRC))
	$(Q)scripts/unpack-linux $(LINUX_SRC)
