# SPDX-License-Identifier: GPL-2.0
#
# make install puts the host's side under PREFIX, with the device's files beside it.
# make dist makes a source tarball and bundles for the device.

# In the environment, these may hold any character.
export DESTDIR PREFIX
ROOT = "$$DESTDIR$$PREFIX"

DIST := $(B)/dist
BUNDLE := armstack-$(VERSION)-$(ARM_ABI)
# The hard-float helper needs ARMv7, so older CPUs get a bundle with one of their own.
ARMV5_BUNDLE := $(if $(filter armhf,$(ARM_ABI)),armstack-$(VERSION)-armel)
# An unpacked tarball has no git to ask.
DIST_FILES = $(if $(wildcard .git),git ls-files -z,find . -path ./build -prune -o -type f -print0)
DIST_TAR := tar --owner=0 --group=0 --sort=name

.PHONY: install dist
PACKAGES_install += $(PACKAGES_helpers)
install: helpers install-library
	$(call say,INSTALL,$(DESTDIR)$(PREFIX))
	$(Q)install -D -t $(ROOT)/bin $(B)/host/armstack scripts/armstack-patch scripts/armstack-module
	$(Q)install -D -t $(ROOT)/lib/armstack/armel $(B)/armel/armstack $(B)/armel/libarmstack.so
	$(Q)install -D -t $(ROOT)/lib/armstack/$(ARM_ABI) $(B)/arm/armstack
	$(Q)install -D -m 644 -t $(ROOT)/share/man/man1 docs/armstack.1
	$(Q)ln -sf armstack.1 $(ROOT)/share/man/man1/armstack-patch.1
	$(Q)ln -sf armstack.1 $(ROOT)/share/man/man1/armstack-module.1
	$(Q)install -D -m 644 -t $(ROOT)/share/doc/armstack README.md
	$(Q)mkdir -p $(ROOT)/share/armstack
	$(Q)tar -c docs LICENSES | tar -x --no-same-owner -C $(ROOT)/share/doc/armstack
	$(Q)tar -c --exclude=build.mk --exclude=__pycache__ kernel-patches module-builder configs \
		dkms.conf $(MODULE_SOURCES) | tar -x --no-same-owner -C $(ROOT)/share/armstack

# The module fits one kernel only, so the bundle has it only if KDIR names that kernel.
PACKAGES_dist += git
PACKAGES_dist += gcc-$(TRIPLE_armel) libc6-dev-armel-cross
DEVICE_FILES := $(B)/arm/armstack $(B)/arm/libarmstack.so
dist: $(DEVICE_FILES) $(if $(KDIR),$(B)/module.stamp) $(if $(ARMV5_BUNDLE),helpers)
	$(Q)rm -rf $(DIST) && mkdir -p $(DIST)/$(BUNDLE)
	$(call say,DIST,$(DIST)/armstack-$(VERSION).tar.gz)
	$(Q)$(DIST_FILES) | $(DIST_TAR) -czf $(DIST)/armstack-$(VERSION).tar.gz --null -T - \
		--transform 's,^\(\./\)\?,armstack-$(VERSION)/,S'
	$(call say,DIST,$(DIST)/$(BUNDLE).tar.gz)
	$(Q)cp -RL $(DEVICE_FILES) LICENSES $(DIST)/$(BUNDLE)
	$(Q)ln -s libarmstack.so $(DIST)/$(BUNDLE)/$(SAMPLER_SONAME)
	$(if $(KDIR),$(Q)cp $(MODULE) $(DIST)/$(BUNDLE) 2>/dev/null || cat $(MODULE).missing >&2)
	$(Q)$(DIST_TAR) -czf $(DIST)/$(BUNDLE).tar.gz -C $(DIST) $(BUNDLE)
	$(Q)rm -r $(DIST)/$(BUNDLE)
ifneq ($(ARMV5_BUNDLE),)
	$(call say,DIST,$(DIST)/$(ARMV5_BUNDLE).tar.gz)
	$(Q)$(DIST_TAR) -czf $(DIST)/$(ARMV5_BUNDLE).tar.gz --transform 's,^,$(ARMV5_BUNDLE)/,' \
		LICENSES -C $(B)/armel armstack libarmstack.so
endif
