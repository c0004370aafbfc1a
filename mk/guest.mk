# SPDX-License-Identifier: GPL-2.0
#
# The QEMU guest. Its root is $(GUEST); a part adds a file there by making it a
# prerequisite of "guest".

GUEST := $(B)/guest
KSELFTEST := $(B)/tests-root/kselftest
GUEST_PACKAGES := qemu-system-arm cpio device-tree-compiler e2fsprogs
PACKAGES_run += $(GUEST_PACKAGES)

GUEST_BASE := $(call debs,$(GUEST_ABI),guest,busybox libc6 libgcc-s1 libstdc++6)

$(GUEST)/bin/busybox: $(GUEST_BASE) $(B)/arm/compiler $(wildcard selftests/guest/root/*/*)
	$(call say,GUEST,$(GUEST))
	$(Q)mkdir -p $(GUEST)
	$(Q)tar -c -C $(<D) --exclude=./usr/share --exclude=gconv bin lib usr | tar -x -C $(GUEST)
	$(Q)cp -R selftests/guest/root/. $(GUEST)
	$(Q)touch $@

$(GUEST)/.guest/init: $(call objects,arm,selftests/guest/init.c)
	$(call link,arm,-static -s)

.PHONY: guest run
guest: $(GUEST)/bin/busybox $(GUEST)/.guest/init $(B)/kernel.stamp

export B CACHE GUEST KERNEL LINUX_SRC
export RUN_GUEST := $(CURDIR)/selftests/guest/run

# CMD reaches the guest's shell as typed, except that make's $$ still stands for one $.
unexport CMD
run: export GUEST_COMMAND := $(subst $$$$,$$,$(value CMD))
run: guest
	$(Q)$(RUN_GUEST) "$$GUEST_COMMAND"
