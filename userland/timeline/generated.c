// SPDX-License-Identifier: GPL-2.0
#include "timeline/generated.h"

#define NR_COPIES 256

/* The last samples of a process are unwound after it has gone, mostly where earlier ones were. */
struct copy {
	uint32_t layout, address;
	uint32_t words[UNWIND_GENERATED_WORDS];
};

static const struct machine *machine;

static bool holds(void *context, uint32_t address)
{
	struct process *process = context;
	const struct map *map = maps_find(&process->maps, address);

	if (!map || map->object != &generated_code)
		return false;
	if (!process->has_run_jit)
		machine->expect_jit(process->pid, NULL);
	process->has_run_jit = true;
	return true;
}

static const uint32_t *read_words(void *context, uint32_t address)
{
	const struct process *process = context;
	struct copy now = { process->layout, address, {} }, *copy;
	static struct copy *copies;

	copies = copies ?: xcalloc(NR_COPIES, sizeof(*copies));
	copy = &copies[address / 4 % NR_COPIES];
	if (machine->read_memory(process->pid, address, now.words, sizeof(now.words)) ==
	    sizeof(now.words))
		*copy = now;
	return copy->layout == now.layout && copy->address == address ? copy->words : NULL;
}

const struct unwind_generated *generated_code_of(const struct machine *its_machine)
{
	static const struct unwind_generated answers = { holds, read_words };

	machine = its_machine;
	return &answers;
}
