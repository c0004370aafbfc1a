# SPDX-License-Identifier: GPL-2.0
#
# One library, linked in the layouts that devices have.

ELF_TESTS := $(KSELFTEST)/elf
PACKAGES_test += lld zip

# With calls through registers, a stack is whole as soon as each function's own code is found.
$(B)/elf/library.o: selftests/elf/library.c selftests/record/programs/program.h | setup
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(TRIPLE_armhf)-gcc -O2 -fPIC -mlong-calls -funwind-tables -Wall -Wextra -Werror -c -o $@ $<

ELF_LIBRARIES := $(addprefix $(ELF_TESTS)/,lld.so lld-prelinked.so gnu-prelinked.so segments.so)
$(ELF_TESTS)/lld.so: ELF_LINK := ld.lld --build-id
$(ELF_TESTS)/lld-prelinked.so: ELF_LINK := ld.lld --image-base=0x50000000
$(ELF_TESTS)/gnu-prelinked.so: ELF_LINK := $(TRIPLE_armhf)-ld -z separate-code \
	-Ttext-segment=0x50000000
$(ELF_TESTS)/segments.so: ELF_LINK := ld.lld --build-id -T selftests/elf/segments.lds
$(ELF_LIBRARIES): $(B)/elf/library.o selftests/elf/segments.lds
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(ELF_LINK) -shared -z noexecstack --defsym=__aeabi_unwind_cpp_pr0=0 \
		--defsym=__aeabi_unwind_cpp_pr1=0 -o $@ $<

$(B)/san/elf_test: $(call objects,san,selftests/elf/elf_test.c) $(HELPER_PARTS_san)
	$(call link,san,$(HELPER_LIBS_san))

$(B)/elf/libraries.zip: $(ELF_TESTS)/segments.so $(ELF_TESTS)/lld.so
	$(call say,ZIP,$@)
	$(Q)rm -f $@ && zip -q0j $@ $^

$(B)/san/files_test: $(call objects,san,selftests/elf/files_test.c) $(HELPER_PARTS_san) \
		$(B)/elf/libraries.zip
	$(call link,san,$(HELPER_LIBS_san))

GUEST_TEST_FILES += $(ELF_LIBRARIES)
HOST_TESTS += $(B)/san/elf_test $(B)/san/files_test selftests/elf/layouts_test.py
