// SPDX-License-Identifier: GPL-2.0
#include "formats/page.h"
#include "symbols/stacks.h"

#define INCLUDE(file) ".incbin \"userland/formats/page/" file "\"\n"
#define EMBED(name, files) \
	asm(".pushsection .rodata\n.globl " #name "\n" #name ":\n" files ".byte 0\n.popsection")

extern const char page_markup[], page_style[], page_script[];

EMBED(page_markup, INCLUDE("page.html"));
EMBED(page_style, INCLUDE("page.css"));
EMBED(page_script, INCLUDE("common.js") INCLUDE("choices.js") INCLUDE("data.js")
			   INCLUDE("timeline.js") INCLUDE("steering.js") INCLUDE("waits.js")
				   INCLUDE("calls.js") INCLUDE("flame.js") INCLUDE("main.js"));

/* Of the 93 printable characters other than '<', these many end a number, and the rest go on. */
#define ENDING_DIGITS 31
#define OTHER_DIGITS 62

struct shape {
	uint32_t values[MAX_SHAPE];
	uint32_t signs; /* a digit in base 3 for each amount: 0, above 0 or below 0 */
	uint32_t number;
};

static void put_digit(FILE *out, unsigned int digit)
{
	putc_unlocked('!' + digit + ('!' + digit >= '<'), out);
}

/* The lowest digit comes last. */
static void put_number(FILE *out, uint64_t value)
{
	uint8_t digits[12];
	size_t count = 0;

	digits[count++] = value % ENDING_DIGITS;
	for (value /= ENDING_DIGITS; value; value /= OTHER_DIGITS)
		digits[count++] = ENDING_DIGITS + value % OTHER_DIGITS;
	while (count)
		put_digit(out, digits[--count]);
}

static hashval_t hash_shape(const void *shape)
{
	return iterative_hash(shape, offsetof(struct shape, number), 0);
}

static int is_same_shape(const void *a, const void *b)
{
	return !memcmp(a, b, offsetof(struct shape, number));
}

struct rows begin_rows(FILE *out, const char *name, size_t number)
{
	fprintf(out, "<script type=\"text/plain\" id=\"%s-%zu\">", name, number);
	return (struct rows){ out, htab_create(16, hash_shape, is_same_shape, free) };
}

void put_row(struct rows *rows, const uint32_t values[MAX_SHAPE], size_t shape_size,
	     const int64_t *amounts, size_t nr_amounts)
{
	struct shape shape = { .number = htab_elements(rows->shapes) + 1 }, **known;

	memcpy(shape.values, values, sizeof(shape.values));
	for (size_t i = nr_amounts; i--;)
		shape.signs = 3 * shape.signs + (amounts[i] < 0 ? 2 : amounts[i] > 0);
	known = (struct shape **)htab_find_slot(rows->shapes, &shape, INSERT);
	put_number(rows->out, *known ? (*known)->number : 0);
	if (!*known) {
		*known = xmemdup(&shape, sizeof(shape), sizeof(shape));
		put_number(rows->out, shape.signs);
		for (size_t i = 0; i < shape_size; i++)
			put_number(rows->out, values[i]);
	}
	for (size_t i = 0; i < nr_amounts; i++)
		if (amounts[i])
			put_number(rows->out,
				   amounts[i] < 0 ? -(uint64_t)amounts[i] : (uint64_t)amounts[i]);
}

void end_rows(struct rows *rows)
{
	fputs("</script>\n", rows->out);
	htab_delete(rows->shapes);
}

void begin_page(FILE *out)
{
	fprintf(out, "%s<style>\n%s</style>\n", page_markup, page_style);
}

/* Shape: the frame. Amount: how far back the caller is, beyond 1. Stack 0 is empty, and has no row. */
static json_t *write_stacks(FILE *out)
{
	struct rows rows = begin_rows(out, "stacks", 0);
	json_t *frames = json_array();

	for (size_t id = 1; id <= nr_stacks; id++) {
		const struct stack *stack = stack_with_id(id);

		put_row(&rows, (const uint32_t[MAX_SHAPE]){ stack->frame->id }, 1,
			(const int64_t[]){ id - 1 - stack_id(stack->caller) }, 1);
	}
	end_rows(&rows);
	for (size_t i = 0; i < all_frames.count; i++) {
		const struct frame *frame = all_frames.entries[i];

		json_array_append_new(frames, json_pack("[ssi]", frame->name,
							lbasename(frame->library), frame->kind));
	}
	return frames;
}

void end_page(FILE *out, json_t *profile)
{
	json_object_set_new(profile, "frames", write_stacks(out));
	fputs("<script type=\"application/json\" id=\"profile-0\">", out);
	json_write(out, profile);
	fprintf(out, "</script>\n<script>\n%s</script>\n", page_script);
}
