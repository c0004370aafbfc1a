// SPDX-License-Identifier: MIT
#include "lib/files/java.h"
#include "lib/sys/sys.h"
#include "sampler/armstack.h"
#include "sampler/layout.h"

/* Spares each sample in a deleted library a reading of /proc/self/maps. */
#define GAP_LIFETIME (NSEC_PER_SEC / 10)

#define MAX_SPACE_ID ((1 << 27) - 1)

static const struct code_file sigpage = { &elf_kernel_page, .path = "[sigpage]" };
static const struct code_file vectors = { &elf_kernel_page, .path = "[vectors]" };

static bool covers(const struct layout_entry *entry, uint32_t address)
{
	return address >= entry->placement.start && address < entry->placement.end;
}

static bool in_gap(const struct layout *layout, uint32_t address)
{
	for (size_t i = 0; i < ARRAY_SIZE(layout->gaps); i++) {
		const struct layout_gap *gap = &layout->gaps[i];

		if (address >= gap->start && address < gap->end && armstack_now() < gap->expiry)
			return true;
	}
	return false;
}

static bool may_hold_file(struct layout *layout, uint32_t address)
{
	const struct layout_entry *range = code_map_find(&layout->code, address);

	return range ? !range->placement.file : address >= layout->code.limit;
}

static bool discover(struct layout *layout, uint32_t address, struct placement *placement)
{
	struct perfdata_mapping mapping;
	uint32_t end;

	if (address / PAGE == 0xffff0) {
		*placement = (struct placement){ 0xffff0000, 0xffff1000, .file = &vectors };
		return true;
	}
	if (files_find_resident(address, placement))
		return true;
	if (!may_hold_file(layout, address) || in_gap(layout, address) ||
	    !word_is_readable(address) || !procmaps_find(&layout->buffer, address, &mapping))
		return false;
	end = mapping.start + mapping.size;
	if (!strcmp(mapping.path, sigpage.path)) {
		*placement = (struct placement){ mapping.start, end, .file = &sigpage };
		return true;
	}
	if (mapping.executable && files_load(&mapping, address, placement))
		return true;
	if (mapping.executable && may_be_generated(&mapping))
		layout->has_met |= MET_GENERATED_CODE;
	layout->gaps[layout->next_gap++ % ARRAY_SIZE(layout->gaps)] =
		(struct layout_gap){ mapping.start, end, armstack_now() + GAP_LIFETIME };
	return false;
}

static struct layout_entry *add_entry(struct layout *layout, const struct placement *placement)
{
	struct layout_entry *entry = layout->entries;

	for (; entry < layout->entries + layout->nr_entries; entry++)
		if (entry->placement.start < placement->end &&
		    placement->start < entry->placement.end)
			layout->outdated = true;
	if (layout->nr_entries == LAYOUT_ENTRIES) {
		layout->outdated = true;
		return NULL;
	}
	layout->nr_entries++;
	layout->can_unload |= placement->file->nr_marks != 0;
	if (is_java_runtime(placement->file->path))
		layout->has_met |= MET_JAVA_RUNTIME;
	*entry = (struct layout_entry){ .placement = *placement };
	return entry;
}

static struct layout_entry *lookup(struct layout *layout, uint32_t address)
{
	struct placement placement;

	for (uint32_t i = 0; i < layout->nr_entries; i++)
		if (covers(&layout->entries[i], address))
			return &layout->entries[i];
	return discover(layout, address, &placement) ? add_entry(layout, &placement) : NULL;
}

static bool find(void *context, uint32_t address, struct unwind_mapping *mapping)
{
	struct layout *layout = context;
	const struct layout_entry *entry = lookup(layout, address);

	if (!entry)
		return false;
	/* The file may have been overwritten since it was unloaded, and then cannot be read. */
	if (!placement_holds(&entry->placement)) {
		layout->outdated = true;
		return false;
	}
	return elf_image_find(entry->placement.file->image, entry->placement.start,
			      entry->placement.offset, address, mapping);
}

static struct layout_entry *generated_at(struct layout *layout, uint32_t address)
{
	struct layout_entry *range = code_map_find(&layout->code, address);

	return range && range->placement.file ? range : NULL;
}

static bool holds_generated(void *layout, uint32_t address)
{
	return generated_at(layout, address);
}

static const uint32_t *read_generated(void *context, uint32_t address)
{
	struct layout *layout = context;
	size_t size = sizeof(layout->words);

	return copy_own_memory(layout->words, address, size) == size ? layout->words : NULL;
}

const struct unwind_generated layout_generated_code = { holds_generated, read_generated };

bool layout_reset(struct layout *layout)
{
	bool wrapped = layout->space.id == MAX_SPACE_ID;

	if (wrapped || !layout->space.id)
		layout->space = (struct unwind_space){ MAX_FILES, find, layout };
	layout->space.id++;
	layout->nr_entries = 0;
	layout->nr_visited = 0;
	layout->outdated = false;
	layout->can_unload = false;
	return wrapped;
}

/* A placement's ends are even, so the Thumb bit makes no difference. */
static const struct unwind_frame *skip_frames_in(const struct placement *placement,
						 const struct unwind_frame *frame,
						 const struct unwind_frame *end)
{
	uint32_t start = placement->start, size = placement->end - start;

#pragma GCC unroll 8
	for (; frame != end; frame++)
		if (frame->pc - start >= size)
			break;
	return frame;
}

bool layout_check(struct layout *layout, const struct unwind_frame *frames, uint32_t count)
{
	const struct unwind_frame *end = frames + count;

	layout->visit++;
	layout->nr_visited = 0;
	while (frames != end) {
		uint32_t address = unwind_frame_address(frames++);
		struct layout_entry *entry =
			lookup(layout, address) ?: generated_at(layout, address);

		if (!entry)
			continue;
		frames = skip_frames_in(&entry->placement, frames, end);
		if (entry->visit == layout->visit)
			continue;
		entry->visit = layout->visit;
		layout->visited[layout->nr_visited++] = entry;
		if (!placement_holds(&entry->placement))
			layout->outdated = true;
	}
	return !layout->outdated;
}

void layout_check_all(struct layout *layout)
{
	for (uint32_t i = 0; i < layout->nr_entries; i++)
		if (!placement_holds(&layout->entries[i].placement))
			layout->outdated = true;
}
