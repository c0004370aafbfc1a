# SPDX-License-Identifier: GPL-2.0

HOST_TESTS += $(addprefix selftests/modbuild/,compare_test.py device_test.py)
PACKAGES_test += kmod binutils
