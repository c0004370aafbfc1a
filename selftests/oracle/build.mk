# SPDX-License-Identifier: GPL-2.0

ORACLE := $(B)/oracle
ORACLE_PACKAGES := python3 qemu-user libcapstone-dev clang lld g++-$(TRIPLE_armhf) \
	gcc-$(TRIPLE_armhf) libc6-dev-armhf-cross gcc-$(TRIPLE_armel) libc6-dev-armel-cross golang-go
ORACLE_PYTHON := PYTHONPATH=selftests/lib PYTHONDONTWRITEBYTECODE=1
ORACLE_SRCS := $(wildcard selftests/oracle/*.c) $(addprefix selftests/unwind/,load.c partners.c) \
	$(UNWIND_SRCS) $(wildcard userland/lib/elf/*.c)

STOCK := $(call armhf,stock,sqlite3 xz-utils lua5.4 python3.11-minimal libpython3.11-stdlib \
	cppcheck pigz zstd perl-base gawk jq openssl bash tcl8.6 re2c)

$(ORACLE)/oracle.so: $(ORACLE_SRCS) $(wildcard selftests/oracle/*.h) $(UNWIND_HEADERS) | setup
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(COMMON_CFLAGS) $(CFLAGS) -fPIC -shared -Wl,-Bsymbolic -o $@ $(ORACLE_SRCS) \
		-lcapstone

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

ORACLE_SOURCES := selftests/oracle/programs
ORACLE_SHAPES := $(addprefix $(ORACLE_SOURCES)/,shapes.c programs.h)

$(filter-out $(ORACLE_CXX_PATHS),$(ORACLE_PATHS)): $(ORACLE_SOURCES)/control.c $(ORACLE_SHAPES) | setup
	$(build-oracle-program)

# Other C libraries, languages, CPUs and linker layouts.
RUNTIMES := $(call armhf,runtimes,musl-dev libboost-context1.74.0)
oracle-musl := $(TRIPLE_armhf)-gcc $(call musl-flags,$(RUNTIMES),armhf)
oracle-armv5 := $(TRIPLE_armel)-gcc -static -fno-pie
oracle-coroutines := $(TRIPLE_armhf)-gcc -D_GNU_SOURCE -Wa,--no-warn
# The leaf lies out of reach of a BL, in a segment of its own, so the linker adds veneers.
oracle-far := -DFAR_LEAF -Wl,--section-start=.far=0x4000000
oracle-fixed := -fno-pie -no-pie

RUNTIME_C := $(addprefix $(ORACLE)/runtimes/,musl-O2-thumb-bare musl-Os-arm-bare-static \
	armv5-O2-thumb-bare armv5-Os-thumb-tables armv5-O2-arm-bare clang-O2-thumb-bare-far \
	clang-Os-arm-tables-far-fixed gcc-O2-thumb-bare-far)
RUNTIME_COROUTINES := $(addprefix $(ORACLE)/runtimes/coroutines-,O2-thumb-bare O2-arm-tables)

$(RUNTIME_C): $(ORACLE_SOURCES)/control.c $(ORACLE_SHAPES) | $(RUNTIMES)
	$(build-oracle-program)

$(RUNTIME_COROUTINES): $(addprefix $(ORACLE_SOURCES)/,coroutines.c switches.S switches.h) \
		$(ORACLE_SHAPES) | $(RUNTIMES)
	$(build-oracle-program) $(dir $(RUNTIMES))usr/lib/$(TRIPLE_armhf)/libboost_context.so.1.74.0

freestanding = $(TRIPLE_armhf)-gcc -nostdlib -Wl,-z,noexecstack -o $@

$(ORACLE)/loader.so: $(ORACLE_SOURCES)/loader.S | setup
	$(call say,AS,$@)
	@mkdir -p $(@D)
	$(Q)$(freestanding) -shared $<

# The library is needed only so that the program has a dynamic linker.
RUNTIME_STARTS := $(addprefix $(ORACLE)/runtimes/stale-start-,in-assembly in-c)
$(RUNTIME_STARTS): $(ORACLE_SOURCES)/stale_starts.S $(ORACLE)/loader.so
	$(call say,AS,$@)
	@mkdir -p $(@D)
	$(Q)$(freestanding) $(if $(filter %-c,$@),-DENTRY_IN_C) -no-pie -Wl,--no-as-needed \
		-Wl,--dynamic-linker=$(ORACLE)/loader.so $^

RUNTIME_FRAMES := $(addprefix $(ORACLE)/runtimes/,growing-frames aligned-frames)
$(RUNTIME_FRAMES): $(ORACLE)/runtimes/%-frames: $(ORACLE_SOURCES)/%_frames.S | setup
	$(call say,AS,$@)
	@mkdir -p $(@D)
	$(Q)$(freestanding) -static $<

RUNTIME_LOST := $(addprefix $(ORACLE)/runtimes/lost-return-,0 1 2)
$(RUNTIME_LOST): $(ORACLE)/runtimes/lost-return-%: $(ORACLE_SOURCES)/lost_returns.S | setup
	$(call say,AS,$@)
	@mkdir -p $(@D)
	$(Q)$(freestanding) -static -DCALLER=$* $<

RUNTIME_GO := $(ORACLE)/runtimes/go-armv5 $(ORACLE)/runtimes/go-armv7
$(RUNTIME_GO): $(ORACLE)/runtimes/go-armv%: $(ORACLE_SOURCES)/goroutines.go | setup
	$(call build-go,$*)

# These load into Android's programs, from version 4.0 on. Empty files stand in for its libraries.
ORACLE_PRELOADS := $(ORACLE)/collators.so $(ORACLE)/libraries.so
android-library = $(TRIPLE_armel)-gcc -O2 -Wall -Wextra -Werror -fno-builtin -fPIC -shared -nostdlib \
	-Wl,--hash-style=sysv,-z,noexecstack,--no-as-needed,-soname,$(@F) -o $@

$(ORACLE)/libc.so $(ORACLE)/libdl.so: | setup
	@mkdir -p $(@D)
	$(Q)$(android-library) -x c /dev/null

$(ORACLE)/collators.so: $(ORACLE_SOURCES)/collators.S
$(ORACLE)/libraries.so: $(ORACLE_SOURCES)/libraries.c
$(ORACLE_PRELOADS): $(ORACLE)/libc.so $(ORACLE)/libdl.so
	$(call say,CC,$@)
	$(Q)$(android-library) $^ -lgcc

ORACLE_FILES := $(ORACLE)/oracle.so $(ORACLE_PATHS) $(STOCK) $(RUNTIME_C) $(RUNTIME_COROUTINES) \
	$(RUNTIME_STARTS) $(RUNTIME_FRAMES) $(RUNTIME_LOST) $(RUNTIME_GO) $(ORACLE_PRELOADS)

HOST_TESTS += selftests/oracle/oracle_test.py
HOST_TEST_FILES += $(ORACLE_FILES)
PACKAGES_test += $(ORACLE_PACKAGES)
PACKAGES_oracle += $(ORACLE_PACKAGES)

.PHONY: oracle
oracle: $(ORACLE_FILES)
	$(Q)$(ORACLE_PYTHON) selftests/oracle/measure.py

.PHONY: accuracy
PACKAGES_accuracy += $(ORACLE_PACKAGES) binutils
accuracy: $(if $(ROOTFS),$(ORACLE)/oracle.so $(ORACLE_PRELOADS),$(ORACLE_FILES))
	$(Q)$(ORACLE_PYTHON) selftests/oracle/accuracy.py $(PROGRAMS)

ORACLE_PERF := $(call armhf,perf,linux-perf)

$(ORACLE)/live/.unpacked: $(STOCK) $(ORACLE_PERF)
	@mkdir -p $(@D)
	$(Q)tar -c -C $(dir $(ORACLE_PERF)) --exclude=gconv lib usr/bin/perf usr/lib | tar -x -C $(@D)
	$(Q)tar -c -C $(<D) --exclude=gconv bin/bash lib usr/bin usr/lib usr/share/tcltk | \
		tar -x -C $(@D)
	$(Q)touch $@

$(ORACLE)/sleeper: $(ORACLE_SOURCES)/sleeper.c | setup
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(TRIPLE_$(GUEST_ABI))-gcc -O2 -Wall -Wextra -Werror -static -o $@ $<

LIVE_DEVICE_FILES := $(ORACLE_PRELOADS) $(ORACLE)/sleeper $(B)/host/armstack

.PHONY: live-stacks
PACKAGES_live-stacks += python3 $(GUEST_PACKAGES)
PACKAGES_live-stacks += $(if $(ROOTFS),qemu-user binutils gcc-$(TRIPLE_armel))
live-stacks: guest $(if $(ROOTFS),$(LIVE_DEVICE_FILES),$(ORACLE)/live/.unpacked)
	$(Q)$(ORACLE_PYTHON) selftests/oracle/$(if $(ROOTFS),live_device.py,live.py) $(PROGRAMS)
