# SPDX-License-Identifier: GPL-2.0
#
# armstack.ko: make -C $KDIR M=$PWD

include $(src)/module/needs.mk

# "make clean" reads this file too, without the kernel's configuration.
ifdef CONFIG_HZ
$(if $(armstack-obstacle),$(error $(armstack-obstacle)))
endif

obj-m := armstack.o
armstack-y := $(addprefix module/,main.o fault.o fault_pool.o hazards.o pages.o return_hook.o)

# define_trace.h includes events.h again, from the kernel's own folder.
ccflags-y := -I$(src)/module

# Some vendors taught their kprobes to write to read-only text before mainline did.
armstack-patchers := $(wildcard $(addprefix $(srctree)/arch/arm/kernel/,kprobes.c patch.c))
ccflags-y += $(if $(shell grep -lE 'mem_text_address_writeable|patch_map' /dev/null \
	$(armstack-patchers)),-DKPROBES_UNPROTECT_TEXT=1)
