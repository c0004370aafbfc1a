# SPDX-License-Identifier: GPL-2.0
#
# make java-stacks needs a device's files. The tests use a runtime of their own in its place.

JAVA := $(B)/java

$(JAVA)/chain.jar: selftests/java/Chain.smali | setup
	$(call say,SMALI,$@)
	@mkdir -p $(@D)
	$(Q)smali assemble --api 14 -o $(@D)/classes.dex $<
	$(Q)cd $(@D) && python3 -m zipfile -c $(@F) classes.dex

$(JAVA)/stand_ins.so: selftests/java/stand_ins.c $(B)/oracle/libc.so
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(android-library) $^ -lgcc

.PHONY: java-stacks
PACKAGES_java-stacks += python3 $(GUEST_PACKAGES) binutils gcc-$(TRIPLE_armel) libsmali-java
java-stacks: guest $(JAVA)/chain.jar $(JAVA)/stand_ins.so $(B)/host/armstack
	$(Q)PYTHONPATH=selftests/lib:selftests/oracle PYTHONDONTWRITEBYTECODE=1 \
		selftests/java/runtimes.py $(MODES)

$(JAVA)/runtime: selftests/java/runtime.c selftests/record/programs/program.h | setup
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(TRIPLE_$(GUEST_ABI))-gcc $(PROGRAM_CFLAGS) -marm -fno-strict-aliasing -o $@ $<

SOURCE_TESTS += selftests/java/java_test.py
SOURCE_TEST_FILES += $(JAVA)/runtime
