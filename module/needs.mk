# SPDX-License-Identifier: GPL-2.0
#
# Read after a kernel's configuration: armstack-obstacle says why it cannot have the module.

armstack-lacks := $(strip $(foreach option,ARM MMU MODULES KALLSYMS KPROBES EVENT_TRACING, \
	$(if $(CONFIG_$(option)),,CONFIG_$(option))))
armstack-advice := $(if $(CONFIG_EVENT_TRACING),, \
	(CONFIG_FTRACE with CONFIG_ENABLE_DEFAULT_TRACERS selects CONFIG_EVENT_TRACING))
armstack-obstacle := $(strip $(if $(armstack-lacks), \
	armstack.ko needs a kernel with $(armstack-lacks) $(armstack-advice)))
