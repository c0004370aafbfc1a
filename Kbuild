# SPDX-License-Identifier: GPL-2.0
#
# armstack.ko: make -C $KDIR M=$PWD

include $(src)/module/needs.mk

# "make clean" reads this file too, without the kernel's configuration.
ifdef CONFIG_HZ
$(if $(armstack-obstacle),$(error $(armstack-obstacle)))
endif

obj-m := armstack.o
armstack-y := $(addprefix module/,main.o device.o kernel_rules.o kernel_stack.o needs.o pages.o \
	paging.o prompt.o ring.o rules.o sample.o session.o symbols.o user_memory.o waited_file.o \
	walk.o)
armstack-y += $(addprefix userland/lib/unwind/plain/,cache.o check.o java.o live.o rest.o run.o \
	store.o stretch.o)
armstack-y += $(addprefix module/hooks/,copy.o drain.o fault.o hook.o mapping.o stubs.o switch.o \
	task.o timer.o wakeup.o)
armstack-$(CONFIG_EVENT_TRACING) += module/tracepoints.o
armstack-$(CONFIG_KPROBES) += $(addprefix module/probes/,fault.o fault_pool.o hazards.o probes.o \
	return_hook.o)

armstack-found := $(obj)/module/compat/found.h
armstack-headers := $(if $(wildcard $(srctree)/include/linux/sched/task_stack.h),-DHAVE_SCHED_FOLDER)
# Vendors often build for size, which makes each sample dearer.
ccflags-y := -O2 -I$(src)/module -I$(src)/userland $(armstack-headers) -include $(armstack-found)
# New kernels zero every local variable, which would add a tenth to each sample.
ccflags-y += $(if $(CONFIG_INIT_STACK_ALL_ZERO),$(call cc-option,-ftrivial-auto-var-init=uninitialized))

# The compile tests get the flags of any other file, less those that name an object or their result.
$(addprefix $(obj)/,$(armstack-y)): $(armstack-found)
$(armstack-found): $(src)/module/compat/tests.c $(wildcard $(objtree)/.config)
	$(Q)sh $(src)/module/compat/run-tests $< $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
		$(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) $(armstack-paths) $(armstack-headers) -DMODULE \
		-DKBUILD_MODNAME='"armstack"' -DKBUILD_BASENAME='"tests"' >$@.new
	$(Q)mv $@.new $@
clean-files := module/compat/found.h

# In an O= build, old kernels leave it to Kbuild to find these folders in the source.
armstack-paths = $(patsubst -I%,-I$(srctree)/%,$(filter -Iinclude% -Iarch/%, \
	$(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS)))

# Some vendors taught their kprobes to write to read-only text before mainline did.
armstack-patchers := $(wildcard $(addprefix $(srctree)/arch/arm/kernel/,kprobes.c patch.c))
ccflags-y += $(if $(shell grep -lE 'mem_text_address_writeable|patch_map' /dev/null \
	$(armstack-patchers)),-DKPROBES_UNPROTECT_TEXT=1)
