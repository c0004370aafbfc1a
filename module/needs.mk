# SPDX-License-Identifier: GPL-2.0
#
# Read after a kernel's configuration: armstack-obstacle says why it cannot have the module.

armstack-lacks := $(strip $(foreach option,ARM MMU MODULES KALLSYMS, \
	$(if $(CONFIG_$(option)),,CONFIG_$(option))))
armstack-obstacle := $(if $(armstack-lacks),armstack.ko needs a kernel with $(armstack-lacks))
