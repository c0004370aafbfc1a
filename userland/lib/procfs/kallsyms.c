// SPDX-License-Identifier: GPL-2.0
#include "lib/procfs/kallsyms.h"
#include "lib/procfs/procfs.h"

/* While loading, an entry with no name marks where the function before it ends. */
static void add(struct kallsyms *kallsyms, uint32_t start, const char *name)
{
	*APPEND(kallsyms->sorted, kallsyms->count) =
		(struct kernel_symbol){ .start = start, .name = name };
}

/* Each line is "c0008000 T name", and in a module "\t[module]" follows. */
static size_t add_symbols(struct kallsyms *kallsyms, char *line)
{
	char *last = line + strlen(line);
	size_t nr_built_in = 0;

	for (char *end; (end = memchr(line, '\n', last - line)); line = end + 1) {
		char *type, *name, *tab;
		uint32_t start = 0;

		/* strtoul() would double the time that the recorder spends here. */
		for (type = line; *type > ' '; type++)
			start = start << 4 | (*type <= '9' ? *type - '0' : *type - 'a' + 10);
		if (end - type < 4)
			continue;
		name = type + 3;
		tab = memchr(name, '\t', end - name);
		*(tab ? tab : end) = '\0';
		if (*name == '$') /* ARM's mapping symbols */
			continue;
		add(kallsyms, start,
		    (type[1] | ' ') == 't' || (type[1] | ' ') == 'w' ? name : NULL);
		if (!tab)
			nr_built_in = kallsyms->count;
	}
	return nr_built_in;
}

/* Each line is "name size users dependents state 0xaddress". */
static void add_module_ends(struct kallsyms *kallsyms, const char *line)
{
	for (; line && *line; line += strcspn(line, "\n"), line += !!*line) {
		unsigned int size, start;

		if (sscanf(line, "%*s %u %*s %*s %*s %x", &size, &start) == 2 && start)
			add(kallsyms, start + size, NULL);
	}
}

static int by_start(const void *a, const void *b)
{
	const struct kernel_symbol *left = a, *right = b;

	return compare_numbers(left->start, right->start);
}

/* The kernel's own symbols come sorted, and are most of the work if sorted again. */
static void merge_modules(struct kallsyms *kallsyms, size_t nr_built_in)
{
	size_t nr = kallsyms->count - nr_built_in, size = nr * sizeof(struct kernel_symbol);
	struct kernel_symbol *all = kallsyms->sorted, *modules;

	if (!nr)
		return;
	modules = xmemdup(all + nr_built_in, size, size);
	qsort(modules, nr, sizeof(*modules), by_start);
	for (size_t to = kallsyms->count; nr;) {
		if (nr_built_in && all[nr_built_in - 1].start > modules[nr - 1].start)
			all[--to] = all[--nr_built_in];
		else
			all[--to] = modules[--nr];
	}
	free(modules);
}

/* Of several names for one address, a section's label is the worst and a plain name the best. */
static size_t oddness(const char *name)
{
	if (!name)
		return SIZE_MAX;
	if (strstr(name, "text_start") || strstr(name, "text_end") || starts_with(name, "__init_"))
		return SIZE_MAX - 1;
	return strspn(name, "_");
}

static void keep_functions(struct kallsyms *kallsyms)
{
	struct kernel_symbol *all = kallsyms->sorted;
	size_t kept = 0;

	for (size_t i = 0, next; i < kallsyms->count; i = next) {
		struct kernel_symbol best = all[i];

		for (next = i + 1; next < kallsyms->count && all[next].start == best.start; next++)
			if (oddness(all[next].name) < oddness(best.name))
				best = all[next];
		if (best.name && next < kallsyms->count) {
			best.size = all[next].start - best.start;
			all[kept++] = best;
		}
	}
	kallsyms->count = kept;
}

void kallsyms_parse(struct kallsyms *kallsyms, char *text, const char *modules)
{
	size_t nr_built_in;

	*kallsyms = (struct kallsyms){ .text = text, .modules_length = strlen(modules ?: "") };
	nr_built_in = text ? add_symbols(kallsyms, text) : 0;
	kallsyms->hidden = nr_built_in && !kallsyms->sorted[nr_built_in - 1].start;
	add_module_ends(kallsyms, modules);
	merge_modules(kallsyms, nr_built_in);
	keep_functions(kallsyms);
}

void kallsyms_load(struct kallsyms *kallsyms)
{
	char *modules = read_text("/proc/modules");

	kallsyms_parse(kallsyms, read_text("/proc/kallsyms"), modules);
	free(modules);
}

bool kallsyms_is_stale(const struct kallsyms *kallsyms)
{
	char *modules = read_text("/proc/modules");
	bool stale = modules && strlen(modules) != kallsyms->modules_length;

	free(modules);
	return stale;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (kallsyms->by_name)
		htab_delete(kallsyms->by_name);
	free(kallsyms->sorted);
	free(kallsyms->text);
	*kallsyms = (struct kallsyms){};
}

static bool holds(const struct kallsyms *kallsyms, uint32_t index, uint32_t address)
{
	return index < kallsyms->count &&
	       address - kallsyms->sorted[index].start < kallsyms->sorted[index].size;
}

struct kernel_symbol *kallsyms_at(const struct kallsyms *kallsyms, uint32_t address)
{
	/* Few addresses come up again and again. A guess that is stale only costs the search. */
	static uint32_t guesses[1024];
	uint32_t *guess = &guesses[address / 2 % ARRAY_SIZE(guesses)];

	if (!holds(kallsyms, *guess, address))
		*guess = COUNT_WHILE(i, kallsyms->count, kallsyms->sorted[i].start <= address) - 1;
	return holds(kallsyms, *guess, address) ? &kallsyms->sorted[*guess] : NULL;
}

static hashval_t hash_name(const void *element)
{
	return htab_hash_string(((const struct kernel_symbol *)element)->name);
}

static int same_name(const void *a, const void *b)
{
	const struct kernel_symbol *left = a, *right = b;

	return !strcmp(left->name, right->name);
}

struct kernel_symbol *kallsyms_named(struct kallsyms *kallsyms, const char *name)
{
	struct kernel_symbol key = { .name = name };

	if (!kallsyms->by_name) {
		kallsyms->by_name = htab_create(2 * kallsyms->count, hash_name, same_name, NULL);
		for (size_t i = 0; i < kallsyms->count; i++)
			*htab_find_slot(kallsyms->by_name, &kallsyms->sorted[i], INSERT) =
				&kallsyms->sorted[i];
	}
	return htab_find(kallsyms->by_name, &key);
}
