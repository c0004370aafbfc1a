# SPDX-License-Identifier: GPL-2.0
#
# armstack.ko, built against $(KERNEL). Kbuild writes beside the sources, so it gets a copy.

MODULE := $(B)/armstack.ko
MODULE_SOURCES := Kbuild module/compat/run-tests $(wildcard module/*.mk module/*.[ch] module/*/*.[chS]) \
	$(wildcard userland/lib/unwind/plain/*.[ch])

# $(call kbuild-module,FOLDER,KERNEL[,VARIABLES]) is a recipe that builds FOLDER/armstack.ko.
kbuild-module = rm -rf $(1) && mkdir -p $(1) && cp --parents $(MODULE_SOURCES) $(1) && \
	$(MAKE) -s -C $(2) M=$(1) ARCH=arm CROSS_COMPILE=$(KERNEL_CROSS_COMPILE) $(3) modules >&2

# Leaves the module, or else the reason why this kernel cannot have one in $(MODULE).missing.
$(B)/module.stamp: $(MODULE_SOURCES) $(B)/kernel.stamp
	$(call say,MODULE,$(MODULE))
	$(Q)rm -f $(MODULE)
	$(Q)$(MAKE) -s -f $(KERNEL)/.config -f module/needs.mk \
		--eval 'why: ; @$$(if $$(armstack-obstacle),echo "$$(armstack-obstacle)")' \
		why >$(MODULE).missing
	+$(Q)[ -s $(MODULE).missing ] || { rm $(MODULE).missing && \
		$(call kbuild-module,$(B)/module,$(KERNEL)) && \
		cp $(B)/module/armstack.ko $(MODULE); }
	$(Q)touch $@

$(MODULE): $(B)/module.stamp
	$(Q)[ -f $@ ] || { cat $@.missing >&2; exit 1; }
ALL += $(MODULE)

# The guest does without the module if it must, and /armstack.ko.missing tells its tests why.
.PHONY: guest-module lint-module
guest: guest-module
guest-module: $(B)/module.stamp
	$(Q)mkdir -p $(GUEST) && rm -f $(GUEST)/armstack.ko* && cp $(MODULE)* $(GUEST)
	$(Q)[ -f $(MODULE) ] || echo "The guest has no module: $$(cat $(MODULE).missing)" >&2

# W=1 is the kernel's form of -Wextra, which its headers do not pass whole.
LINT_TARGETS += lint-module
lint-module: $(B)/kernel.stamp | setup
	$(call say,LINT,module)
	+$(Q)$(call kbuild-module,$(B)/module-lint,$(KERNEL),W=1 KCFLAGS=-Werror C=2 CF=-Wsparse-error)
