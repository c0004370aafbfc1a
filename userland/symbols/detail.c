// SPDX-License-Identifier: GPL-2.0
#include "symbols/detail.h"
#include "lib/heap/names.h"
#include "symbols/contents.h"
#include "symbols/source.h"

#define THUMB_BLX_MASK 0xff87
#define THUMB_BLX_REGISTER 0x4780

struct detail wanted_detail;

struct site plain_site(const struct frame *frame, uint64_t address)
{
	if (frame && frame->name == wanted_detail.function)
		frame = frame_at_address(frame, address);
	return (struct site){ frame, NULL };
}

/* A caller's address is odd: it is the last byte of the call. */
static uint32_t instruction_at(const struct binary *binary, uint32_t address)
{
	struct unwind_range code = segment_at(binary, address);

	if (!(address & 1))
		return address;
	return address -
	       ((half_at(&code, address - 1) & THUMB_BLX_MASK) == THUMB_BLX_REGISTER ? 1 : 3);
}

static const struct frame *with_place(const struct frame *frame, const struct source_level *level,
				      uint32_t instruction)
{
	bool chosen = frame->name == wanted_detail.function;

	if (level->file && (chosen || wanted_detail.lines))
		return frame_at_line(frame, level->file, level->line);
	return chosen ? frame_at_address(frame, instruction) : frame;
}

static void note_no_dwarf(const struct binary *binary, const struct frame *frame)
{
	bool concerned = !wanted_detail.function || frame->name == wanted_detail.function;

	if (concerned && !can_read_dwarf)
		add_note(
			"the device's armstack reads no debug information: the host's shows lines");
	else if (concerned && !binary->dwarf)
		add_note(
			"%s has no debug information; give the folder of a copy built with -g, or of its debug file, with --symfs",
			binary->path);
}

static struct site find_site(struct binary *binary, uint64_t offset)
{
	struct source_level levels[MAX_SOURCE_LEVELS];
	const struct frame *frame = binary_frame(binary, offset);
	const struct site *inlined = NULL;
	uint32_t address, instruction;
	size_t count;

	if (!binary_address(binary, offset, &address))
		return plain_site(frame, offset);
	note_no_dwarf(binary, frame);
	instruction = instruction_at(binary, address);
	count = source_levels(binary, address, levels);
	while (wanted_detail.inlined && --count) {
		const struct frame *callee =
			frame_get(levels[count].function, binary->path, FRAME_INLINED);
		struct site *site = xmalloc(sizeof(*site));

		*site = (struct site){ with_place(callee, &levels[count], instruction), inlined };
		inlined = site;
	}
	return (struct site){ with_place(frame, &levels[0], instruction), inlined };
}

struct site binary_site(struct binary *binary, uint64_t offset)
{
	struct {
		struct key key;
		struct site site;
	} *known = table_get(&binary->sites, offset, 0, sizeof(*known));

	if (!known->site.frame)
		known->site = wants_detail() ? find_site(binary, offset) :
					       (struct site){ binary_frame(binary, offset), NULL };
	return known->site;
}
