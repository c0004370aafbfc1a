// SPDX-License-Identifier: MIT
/* program.h for the archive. */
#include "sampler/program.h"

#define DECLARE(name) linked_##name __asm__(#name),
#define DECLARE_WEAK(name) linked_##name __asm__(#name) __attribute__((weak)),
#define DECLARATIONS PROGRAM_FUNCTIONS(DECLARE, DECLARE_WEAK) linked_nothing
#define LIST(name) { #name, linked_##name },

/* Under other names, since the headers give each of them a type of its own. */
typedef void any_function(void);
any_function DECLARATIONS;

void *program_function(const char *name)
{
	static const struct {
		const char *name;
		void (*address)(void);
	} functions[] = { PROGRAM_FUNCTIONS(LIST, LIST) };

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strcmp(functions[i].name, name))
			return functions[i].address;
	return NULL;
}

/* The archive is a part of whatever has linked it. */
void program_keep_library(void)
{
}
