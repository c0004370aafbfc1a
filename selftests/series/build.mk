# SPDX-License-Identifier: GPL-2.0

HOST_TESTS += selftests/series/series_test.py
PACKAGES_test += $(SERIES_PACKAGES) perl
