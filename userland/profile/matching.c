// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "profile/matching.h"
#include "symbols/binary.h"
#include "symbols/kept.h"

/* The builds that each recording has of the files with one base name. */
struct mapped_file {
	struct key key;
	struct table builds[2];
};

struct match {
	struct key key;
	const struct frame *frame;
};

/* Compilers add these to the names of a function's parts and copies, and number them anew. */
static const char *const clone_suffixes[] = { ".constprop.", ".isra.", ".part.",   ".cold",
					      ".lto_priv.",  ".llvm.", ".__uniq.", ".localalias" };

static void list_builds(struct matching *matching, struct profile *profile, int side)
{
	struct perfdata_record record;

	for (perfdata_rewind(&profile->reader); perfdata_next(&profile->reader, &record);) {
		struct mapped_file *file;

		if (record.type != PERF_RECORD_MMAP2 || !record.mapping.executable ||
		    !(record.mapping.id.size || record.mapping.id.checksum))
			continue;
		file = table_get(&matching->files,
				 (uintptr_t)binary_get(&record.mapping)->base_name, 0,
				 sizeof(*file));
		table_get(&file->builds[side], build_number(&record.mapping.id), 0,
			  sizeof(struct key));
	}
}

static bool was_rebuilt(const struct matching *matching, const char *base_name)
{
	const struct mapped_file *file = table_find(&matching->files, (uintptr_t)base_name, 0);

	for (size_t i = 0; file && i < file->builds[0].count; i++)
		if (table_find(&file->builds[1], ((struct key *)file->builds[0].entries[i])->first,
			       0))
			return false;
	return file && file->builds[0].count && file->builds[1].count;
}

static bool has_thread_named(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->nr_threads; i++)
		if (profile->threads[i]->name == name)
			return true;
	return false;
}

struct matching matching_new(struct profile *before, struct profile *after)
{
	struct matching matching = {};

	list_builds(&matching, before, 0);
	list_builds(&matching, after, 1);
	if (before->nr_threads && after->nr_threads &&
	    !has_thread_named(after, before->threads[0]->name) &&
	    !has_thread_named(before, after->threads[0]->name)) {
		matching.old_program = before->threads[0]->name;
		matching.new_program = after->threads[0]->name;
	}
	return matching;
}

void matching_free(struct matching *matching)
{
	for (size_t i = 0; i < matching->files.count; i++) {
		struct mapped_file *file = matching->files.entries[i];

		table_clear(&file->builds[0]);
		table_clear(&file->builds[1]);
	}
	table_clear(&matching->files);
	table_clear(&matching->names);
	table_clear(&matching->frames);
}

const char *match_comm(const struct matching *matching, const char *comm)
{
	return comm == matching->old_program ? matching->new_program : comm;
}

static const char *lasting_name(const struct matching *matching, const struct frame *frame)
{
	const char *base_name = name_of(lbasename(frame->library));
	size_t whole = strlen(frame->function), length = whole;

	if (frame->kind == FRAME_TAG || frame->kind == FRAME_LABEL)
		return frame->name;
	if (starts_with(frame->name, name_printf("%s+0x", base_name))) {
		if (!was_rebuilt(matching, base_name))
			return frame->name;
		add_note(
			"%s differs between the recordings, so its functions that have no name count as one",
			base_name);
		return name_printf("[%s]", base_name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(clone_suffixes); i++) {
		const char *suffix = strstr(frame->function, clone_suffixes[i]);
		const char *rest = suffix ? suffix + strlen(clone_suffixes[i]) : NULL;

		/* A Go or Java name has dots too, but no number after one. */
		if (suffix && (!*rest || *rest == '.' || isdigit((unsigned char)*rest)))
			length = min_u64(length, suffix - frame->function);
	}
	return name_printf("%.*s%s", (int)(length ?: whole), frame->function, frame->name + whole);
}

/* A function may move to another library, or be inlined in one build alone. */
static const struct frame *match_frame(struct matching *matching, const struct frame *frame)
{
	struct match *known = table_get(&matching->frames, frame->id, 0, sizeof(*known)), *named;
	const char *name;

	if (known->frame)
		return known->frame;
	name = lasting_name(matching, frame);
	named = table_get(&matching->names, (uintptr_t)name,
			  frame->kind == FRAME_INLINED ? FRAME_USER : frame->kind, sizeof(*named));
	if (!named->frame)
		named->frame =
			name == frame->name ? frame : frame_get(name, frame->library, frame->kind);
	known->frame = named->frame;
	return known->frame;
}

struct stack *match_stack(struct matching *matching, const struct stack *stack)
{
	const struct frame *const *frames;
	size_t depth = stack_frames(stack, &frames);
	struct stack *matched = NULL;

	for (size_t i = 0; i < depth; i++) {
		const struct frame *frame = match_frame(matching, frames[i]);

		/* A function that calls a part of itself is still one call. */
		if (!matched || matched->frame != frame || frames[i]->name == frames[i - 1]->name)
			matched = stack_push(matched, frame);
	}
	return matched ?: stack_push(NULL, frame_tag("no stack"));
}
