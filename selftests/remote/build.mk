# SPDX-License-Identifier: GPL-2.0

HOST_TESTS += selftests/remote/remote_test.py
HOST_TEST_FILES += $(call debs,$(GUEST_ABI),dropbear,dropbear-bin,--with-depends) $(B)/remote/su
PACKAGES_test += openssh-client

$(B)/remote/su: $(call objects,arm,selftests/remote/su.c)
	$(call link,arm)
