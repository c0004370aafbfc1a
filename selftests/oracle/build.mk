# SPDX-License-Identifier: GPL-2.0

ORACLE := $(B)/oracle
ORACLE_PACKAGES := python3 qemu-user libcapstone-dev libelf-dev clang lld g++-$(TRIPLE_armhf) \
	gcc-$(TRIPLE_armhf) libc6-dev-armhf-cross
ORACLE_PYTHON := PYTHONPATH=selftests/lib PYTHONDONTWRITEBYTECODE=1
ORACLE_SRCS := $(wildcard selftests/oracle/*.c) selftests/unwind/elf_image.c $(UNWIND_SRCS)

STOCK := $(call armhf,stock,sqlite3 xz-utils lua5.4 python3.11-minimal libpython3.11-stdlib \
	cppcheck pigz zstd perl-base gawk jq openssl bash tcl8.6 re2c)

$(ORACLE)/oracle.so: $(ORACLE_SRCS) $(wildcard selftests/oracle/*.h) $(UNWIND_HEADERS) | setup
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(COMMON_CFLAGS) $(CFLAGS) -fPIC -shared -Wl,-Bsymbolic -o $@ $(ORACLE_SRCS) \
		-lcapstone -lelf

# A program's name says how it is built: COMPILER-OPTIMISATION-MODE-TABLES[-EXTRA].
ORACLE_PROGRAMS := $(foreach compiler,gcc clang,$(foreach level,O0 O2 Os, \
	$(foreach mode,arm thumb,$(foreach tables,tables bare, \
		$(compiler)-$(level)-$(mode)-$(tables))) \
	$(foreach mode,arm thumb,$(compiler)-$(level)-$(mode)-bare-fp))) \
	gcc-O2-arm-bare-apcs gcc-O2-thumb-bare-static gcc-O2-thumb-bare-a15 gcc-O2-arm-bare-a15 \
	gcc-O2-thumb-bare-hardened g++-O2-thumb g++-O0-arm clang++-O2-arm clang++-Os-thumb

oracle-gcc := $(TRIPLE_armhf)-gcc
oracle-g++ := $(TRIPLE_armhf)-g++
oracle-clang := clang --target=$(TRIPLE_armhf) -fuse-ld=lld
oracle-clang++ := clang++ --target=$(TRIPLE_armhf) -fuse-ld=lld
oracle-O0 := -O0
oracle-O2 := -O2 -fomit-frame-pointer
oracle-Os := -Os -fomit-frame-pointer
oracle-arm := -marm
oracle-thumb := -mthumb
oracle-tables := -funwind-tables
oracle-bare := -fno-unwind-tables -fno-asynchronous-unwind-tables
oracle-fp := -fno-omit-frame-pointer
oracle-apcs := -mapcs-frame -fno-omit-frame-pointer
oracle-static := -static -fno-pie
oracle-a15 := -mtune=cortex-a15
oracle-hardened := -fstack-protector-all -D_FORTIFY_SOURCE=2

define build-oracle-program
$(call say,CC,$@)
@mkdir -p $(@D)
$(Q)$(foreach word,$(subst -, ,$(@F)),$(oracle-$(word))) -Wall -Wextra -Werror -pthread -s \
	-o $@ $(filter-out %.h,$^)
endef

ORACLE_PATHS := $(ORACLE_PROGRAMS:%=$(ORACLE)/programs/%)
ORACLE_CXX_PATHS := $(filter $(ORACLE)/programs/g++% $(ORACLE)/programs/clang++%,$(ORACLE_PATHS))

$(ORACLE_CXX_PATHS): selftests/oracle/programs/exceptions.cc | setup
	$(build-oracle-program)

$(filter-out $(ORACLE_CXX_PATHS),$(ORACLE_PATHS)): $(wildcard selftests/oracle/programs/*.[ch]) | setup
	$(build-oracle-program)

ORACLE_FILES := $(ORACLE)/oracle.so $(ORACLE_PATHS) $(STOCK)

HOST_TESTS += selftests/oracle/oracle_test.py
HOST_TEST_FILES += $(ORACLE_FILES)
PACKAGES_test += $(ORACLE_PACKAGES)
PACKAGES_oracle += $(ORACLE_PACKAGES)

.PHONY: oracle
oracle: $(ORACLE_FILES)
	$(Q)$(ORACLE_PYTHON) selftests/oracle/measure.py

ORACLE_PERF := $(call armhf,perf,linux-perf)

$(ORACLE)/live/.unpacked: $(STOCK) $(ORACLE_PERF)
	@mkdir -p $(@D)
	$(Q)tar -c -C $(dir $(ORACLE_PERF)) --exclude=gconv lib usr/bin/perf usr/lib | tar -x -C $(@D)
	$(Q)tar -c -C $(<D) --exclude=gconv bin/bash lib usr/bin usr/lib usr/share/tcltk | \
		tar -x -C $(@D)
	$(Q)touch $@

.PHONY: live-stacks
PACKAGES_live-stacks += python3 $(GUEST_PACKAGES)
live-stacks: guest $(ORACLE)/live/.unpacked
	$(Q)$(ORACLE_PYTHON) selftests/oracle/live.py $(PROGRAMS)
