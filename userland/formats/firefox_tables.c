// SPDX-License-Identifier: GPL-2.0
#include "formats/firefox_tables.h"
#include "profile/profile.h"

/* The position of a string, a library or a frame in its track's table. */
struct position {
	struct key key;
	json_int_t index;
};

/* A stack's position in the last tables that used it. */
struct slot {
	uint32_t owner;
	uint32_t index;
};

/* By stack id: stacks are too many to hash. */
static struct slot *slots;

json_t *firefox_new_table(const char *const *columns)
{
	json_t *table = json_object();

	for (; *columns; columns++)
		json_object_set_new(table, *columns, json_array());
	return table;
}

json_int_t firefox_add_row(json_t *table, json_t *const *values)
{
	void *column = json_object_iter(table);
	json_int_t index = json_array_size(json_object_iter_value(column));

	for (; column; column = json_object_iter_next(table, column))
		json_array_append_new(json_object_iter_value(column), *values++);
	return index;
}

json_t *firefox_with_length(json_t *table)
{
	size_t length = json_array_size(json_object_iter_value(json_object_iter(table)));

	json_object_set_new(table, "length", json_integer(length));
	return table;
}

/* Its index is 0 until it is set, so indexes are stored plus 1. */
static struct position *position_of(struct table *seen, const void *thing)
{
	return table_get(seen, (uintptr_t)thing, 0, sizeof(struct position));
}

json_t *firefox_string(struct firefox_tables *tables, const char *name)
{
	struct position *position = position_of(&tables->strings_seen, name);

	if (!position->index) {
		json_array_append_new(tables->strings, json_string(name));
		position->index = json_array_size(tables->strings);
	}
	return json_integer(position->index - 1);
}

static json_t *library_index(struct firefox_tables *tables, const char *library)
{
	struct position *position;

	if (!*library)
		return json_integer(-1);
	position = position_of(&tables->libraries_seen, library);
	if (!position->index)
		position->index = 1 + ADD_ROW(tables->resources, json_null(),
					      firefox_string(tables, name_of(lbasename(library))),
					      json_null(), json_integer(0));
	return json_integer(position->index - 1);
}

static unsigned int category_of(const struct frame *frame)
{
	for (unsigned int state = 0; frame->kind == FRAME_TAG && state < NR_STATES; state++)
		if (frame->name == name_printf("[%s]", state_names[state]))
			return NR_FRAME_KINDS + state;
	return frame->kind;
}

static json_int_t frame_index(struct firefox_tables *tables, const struct frame *frame)
{
	struct position *position = position_of(&tables->frames_seen, frame);
	json_int_t function;

	if (!position->index) {
		function =
			ADD_ROW(tables->functions, firefox_string(tables, frame->name),
				json_false(), json_false(), library_index(tables, frame->library),
				frame->file ? firefox_string(tables, frame->file) : json_null(),
				json_null(), json_null());
		position->index =
			1 + ADD_ROW(tables->frames, json_integer(function),
				    json_integer(category_of(frame)), json_integer(0),
				    json_integer(-1), json_integer(0), json_null(), json_null(),
				    json_null(),
				    frame->file ? json_integer(frame->position) : json_null(),
				    json_null());
	}
	return position->index - 1;
}

/* MAX_DEPTH bounds the recursion. */
json_int_t firefox_stack(struct firefox_tables *tables, const struct stack *stack)
{
	struct slot *slot = &slots[stack->id];

	if (slot->owner != tables->number) {
		json_t *prefix = firefox_stack_or_null(tables, stack->caller);
		json_int_t frame = frame_index(tables, stack->frame);
		json_t *categories = json_object_get(tables->frames, "category");

		slot->owner = tables->number;
		slot->index =
			ADD_ROW(tables->stacks, json_integer(frame), prefix,
				json_incref(json_array_get(categories, frame)), json_integer(0));
	}
	return slot->index;
}

json_t *firefox_stack_or_null(struct firefox_tables *tables, const struct stack *stack)
{
	return stack ? json_integer(firefox_stack(tables, stack)) : json_null();
}

struct firefox_tables firefox_tables_new(void)
{
	static uint32_t last_number;

	if (!slots)
		slots = xcalloc(nr_stacks + 1, sizeof(*slots));
	return (struct firefox_tables){
		.number = ++last_number,
		.strings = json_array(),
		.stacks = NEW_TABLE("frame", "prefix", "category", "subcategory"),
		.frames = NEW_TABLE("func", "category", "subcategory", "address", "inlineDepth",
				    "nativeSymbol", "innerWindowID", "implementation", "line",
				    "column"),
		.functions = NEW_TABLE("name", "isJS", "relevantForJS", "resource", "fileName",
				       "lineNumber", "columnNumber"),
		.resources = NEW_TABLE("lib", "name", "host", "type"),
	};
}

void firefox_tables_finish(struct firefox_tables *tables, json_t *track)
{
	json_t *symbols = NEW_TABLE("libIndex", "address", "name", "functionSize");

	json_object_set_new(track, "stringArray", tables->strings);
	json_object_set_new(track, "stackTable", firefox_with_length(tables->stacks));
	json_object_set_new(track, "frameTable", firefox_with_length(tables->frames));
	json_object_set_new(track, "funcTable", firefox_with_length(tables->functions));
	json_object_set_new(track, "resourceTable", firefox_with_length(tables->resources));
	json_object_set_new(track, "nativeSymbols", firefox_with_length(symbols));
	table_clear(&tables->strings_seen);
	table_clear(&tables->libraries_seen);
	table_clear(&tables->frames_seen);
}
