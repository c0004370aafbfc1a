// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "lib/heap/names.h"
#include "profile/space.h"
#include "symbols/detail.h"

#define CACHE_SIZE (1 << 15)

/* The kernel's helpers for user space: Documentation/arm/kernel_user_helpers.rst. */
#define KUSER_START 0xffff0f60
#define KUSER_SLOT 32

static const char *const kuser_helpers[] = { "__kuser_cmpxchg64", "__kuser_cmpxchg64",
					     "__kuser_memory_barrier", "__kuser_cmpxchg",
					     "__kuser_get_tls" };

struct label_use {
	uint64_t offset;
	const struct frame *frame;
};

/* A number can be defined again, after exec or by a later process with that pid. */
struct label {
	struct key key;
	struct label_use *uses;
	size_t nr_uses;
};

static struct {
	uint64_t layout, address;
	struct site site;
	bool may_be_generated; /* so that its name depends on the time */
} cache[CACHE_SIZE];

static struct table labels;
/* Its maps are of struct frame. No process has the layout that it starts with. */
static struct process kernel = { .layout = UINT32_MAX };

void space_forget(void)
{
	for (size_t i = 0; i < labels.count; i++)
		free(((struct label *)labels.entries[i])->uses);
	table_clear(&labels);
	maps_clear(&kernel.maps);
	kernel.layout = UINT32_MAX;
	memset(cache, 0, sizeof(cache));
	jit_rewind();
}

/* An address that had no name before may have one now. */
void space_map(struct tasks *tasks, const struct perfdata_record *record)
{
	struct process *process = process_get(tasks, record->stamp.pid);

	process_map(tasks, process, &record->mapping, binary_get(&record->mapping));
	if (record->mapping.executable)
		process_renew_layout(tasks, process);
}

/* As in /proc/kallsyms, the name may be followed by its module. */
void define_kernel_symbol(struct tasks *tasks, const struct perfdata_record *record)
{
	const char *module = record->text + strcspn(record->text, " \t");
	const char *name = name_printf("%.*s", (int)(module - record->text), record->text);
	const struct frame *frame =
		frame_get(name, name_of(*module ? module + 1 : "[kernel]"), FRAME_KERNEL);
	uint64_t start = record->symbol.start;

	maps_insert(&kernel.maps,
		    (struct map){ start, start + record->symbol.size, 0, (void *)frame });
	process_renew_layout(tasks, &kernel);
}

void define_label(const struct perfdata_record *record)
{
	struct label *label = table_get(&labels, (pid_t)record->label->pid, record->label->number,
					sizeof(*label));
	const struct frame *frame =
		frame_get(name_of(record->text), name_of(""),
			  record->label->number & PERFDATA_JAVA_LABEL ? FRAME_JAVA : FRAME_LABEL);

	*APPEND(label->uses, label->nr_uses) = (struct label_use){ record->offset, frame };
}

/* Labels have no time: the one that holds is the last before the sample in the file. */
static const struct frame *label_frame(const struct process *process, uint64_t number,
				       uint64_t offset)
{
	const struct label *label = table_find(&labels, process->pid, number);
	size_t before;

	if (!label && process->parent)
		label = table_find(&labels, process->parent, number);
	if (!label)
		return frame_get(name_printf("[label %" PRIu64 "]", number), name_of(""),
				 FRAME_LABEL);
	before = COUNT_WHILE(i, label->nr_uses, label->uses[i].offset < offset);
	return label->uses[before ? before - 1 : 0].frame;
}

/* NULL for the frame that the module puts under handle_mm_fault while it traces. */
static const struct frame *kernel_frame(uint64_t address)
{
	const struct map *map = maps_find(&kernel.maps, address);
	const struct frame *frame;

	if (!map)
		return frame_get(name_printf("0x%" PRIx64, address), name_of("[kernel]"),
				 FRAME_KERNEL);
	frame = map->object;
	/* The second is its name in older recordings. */
	if (!strcmp(frame->name, "armstack_return_hook") || !strcmp(frame->name, "armstack_detour"))
		return NULL;
	return frame;
}

static const char *region_name(const struct binary *binary)
{
	return !binary->is_file && binary->path[0] == '[' ? binary->path : name_of("[anon]");
}

static struct site user_site(const struct process *process, uint64_t address)
{
	const struct map *map = maps_find(&process->maps, address);
	struct binary *binary = map ? map->object : NULL;
	uint64_t helper = (address - KUSER_START) / KUSER_SLOT;
	const struct frame *frame;

	if (helper < ARRAY_SIZE(kuser_helpers))
		return plain_site(
			frame_get(name_of(kuser_helpers[helper]), name_of("[vectors]"), FRAME_USER),
			address);
	if (binary && (binary->is_file || binary_search(binary)))
		return binary_site(binary, address - map->start + map->offset);
	frame = frame_get(binary ? region_name(binary) : name_of("[unknown]"), name_of(""),
			  FRAME_USER);
	return plain_site(frame, address);
}

/* A JIT's code may be in a file too, such as ashmem or a memfd, but never an ELF file. */
static bool may_be_generated(const struct process *process, uint64_t address)
{
	const struct map *map = maps_find(&process->maps, address);
	const struct binary *binary = map ? map->object : NULL;

	return address < KUSER_START && (!binary || !(binary->id.size || binary->id.checksum));
}

static const struct site *generated_site(const struct process *process, uint64_t address,
					 uint64_t time)
{
	const struct frame *frame = jit_frame(process->pid, address, time);
	static struct site site;

	if (!frame && process->parent)
		frame = jit_frame(process->parent, address, time);
	site = frame ? plain_site(frame, address) : user_site(process, address);
	return &site;
}

static inline const struct site *cached_site(const struct process *process, uint64_t address,
					     uint64_t time)
{
	uint32_t slot = (uint32_t)(address + (process->layout << 20)) * 0x9e3779b1u /
			(UINT32_MAX / CACHE_SIZE + 1);

	if (cache[slot].layout != process->layout || cache[slot].address != address) {
		cache[slot].layout = process->layout;
		cache[slot].address = address;
		cache[slot].may_be_generated =
			process != &kernel && may_be_generated(process, address);
		if (process == &kernel)
			cache[slot].site = plain_site(kernel_frame(address), address);
		else if (!cache[slot].may_be_generated)
			cache[slot].site = user_site(process, address);
	}
	return cache[slot].may_be_generated ? generated_site(process, address, time) :
					      &cache[slot].site;
}

/* room is how many more inlined frames the stack may have. */
static struct stack *push_inlined(struct stack *stack, const struct site *site, size_t *room)
{
	for (; site && *room; site = site->inlined, --*room)
		stack = stack_push(stack, site->frame);
	if (site)
		add_note("stacks of over %d frames lack their innermost inlined functions",
			 MAX_FRAMES_IN_STACK);
	return stack;
}

struct stack *space_stack(const struct process *process, const struct perfdata_record *record,
			  uint8_t stop)
{
	static const struct frame *incomplete, *short_wait;
	const uint64_t *addresses = record->callchain;
	struct stack *stack = NULL;
	size_t user = 0, room = MAX_FRAMES_IN_STACK - record->nr;

	if (stop == PERFDATA_STOP_SHORT_WAIT) {
		short_wait = short_wait ?: frame_tag("short-wait");
		stack = stack_push(NULL, short_wait);
	} else if (stop) {
		incomplete = incomplete ?: frame_tag("incomplete");
		stack = stack_push(NULL, incomplete);
	}
	if (record->nr && addresses[0] == (uint64_t)PERF_CONTEXT_KERNEL)
		while (user < record->nr && addresses[user] != (uint64_t)PERF_CONTEXT_USER)
			user++;

	for (size_t i = record->nr; i--;) {
		const struct site *site;

		if (addresses[i] >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		if (i >= user && addresses[i] >= PERFDATA_LABEL_BASE) {
			stack = stack_push(stack,
					   label_frame(process, addresses[i] - PERFDATA_LABEL_BASE,
						       record->offset));
			continue;
		}
		site = cached_site(i < user ? &kernel : process, addresses[i], record->stamp.time);
		if (site->frame)
			stack = stack_push(stack, site->frame);
		if (site->inlined)
			stack = push_inlined(stack, site->inlined, &room);
	}
	return stack;
}

const char *space_describe_code(const struct process *process, uint64_t address, uint64_t time)
{
	const struct map *map = maps_find(&process->maps, address);
	const char *function = cached_site(process, address, time)->frame->function;
	struct binary *binary = map ? map->object : NULL;
	const char *place;
	uint32_t linked;

	if (!binary || !binary->is_file)
		return name_printf("0x%" PRIx64 " in %s", address, function);
	if (!binary_address(binary, address - map->start + map->offset, &linked))
		return function;
	place = name_printf("%s+0x%" PRIx32, binary->base_name, linked);
	return place == function ? place : name_printf("%s in %s", place, function);
}

/* A library's code, gap, read-only data, data and bss are at most this many mappings. */
#define LIBRARY_MAPS 6

/* The nearest mapping of a file's code at or below this one. */
static const struct map *code_below(const struct process *process, const struct map *map)
{
	for (ptrdiff_t i = 0; i < LIBRARY_MAPS && i <= map - process->maps.sorted; i++) {
		const struct binary *binary = map[-i].object;

		if (binary->executable && binary->is_file)
			return map - i;
	}
	return NULL;
}

/* Which part of the library whose code is mapped below holds the address, or NULL. */
static const char *library_part(const struct map *code, const struct map *map, uint64_t address)
{
	const struct binary *mapped = map->object, *before = map == code ? NULL : map[-1].object;
	struct binary *library = code->object;
	const char *part = NULL;
	uint32_t linked;
	bool has_file =
		binary_code_address(library, code->offset, code->end - code->start, &linked);

	if (has_file)
		part = binary_data_kind(library, address - code->start + linked);
	if (mapped->path == library->path)
		return part ?: map == code ? "code" : "data";
	if (has_file)
		return mapped->is_file ? NULL : part;
	/* Without the file, only the layout tells: bss is anonymous and adjoins the data. */
	if (!mapped->is_file && region_name(mapped) == name_of("[anon]") && before &&
	    !before->executable && before->path == library->path && map[-1].end == map->start)
		return "bss";
	return NULL;
}

const char *space_describe_data(const struct process *process, uint64_t address)
{
	const struct map *map = maps_find(&process->maps, address), *code;
	const struct binary *binary;
	const char *part;

	if (!map)
		return name_of("[unmapped]");
	code = code_below(process, map);
	part = code ? library_part(code, map, address) : NULL;
	if (part)
		return name_printf("%s %s", ((struct binary *)code->object)->base_name, part);
	binary = map->object;
	return binary->is_file ? binary->path : region_name(binary);
}

/* Data mappings are seldom recorded, so it goes by the code below, if a stack has been in that. */
const char *space_name_variable(const struct process *process, uint64_t address)
{
	const struct maps *maps = &process->maps;
	size_t below = COUNT_WHILE(i, maps->count, maps->sorted[i].start <= address);
	const struct map *code = below ? code_below(process, &maps->sorted[below - 1]) : NULL;
	struct binary *binary = code ? code->object : NULL;
	uint32_t linked;

	if (!binary || !binary->searched ||
	    !binary_code_address(binary, code->offset, code->end - code->start, &linked))
		return NULL;
	linked += address - code->start;
	return binary_data_kind(binary, linked) ? binary_variable(binary, linked) : NULL;
}
