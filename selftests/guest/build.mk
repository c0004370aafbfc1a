# SPDX-License-Identifier: GPL-2.0

HOST_TESTS += selftests/guest/make_test.py selftests/guest/runner_test.py
HOST_TEST_FILES += $(B)/host/armstack $(B)/arm/libarmstack.a
PACKAGES_test += git qemu-user
