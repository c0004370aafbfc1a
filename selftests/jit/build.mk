# SPDX-License-Identifier: GPL-2.0

$(B)/jit/root/.unpacked: $(call armhf,jits,nodejs luajit)
	@mkdir -p $(@D)
	$(Q)tar -c -C $(<D) --exclude=gconv --exclude=perl\* usr/bin/node usr/bin/luajit usr/lib \
		usr/share/nodejs lib | tar -x -C $(@D)
	$(Q)touch $@

SOURCE_TESTS += selftests/jit/jit_test.py
SOURCE_TEST_FILES += $(B)/jit/root/.unpacked
