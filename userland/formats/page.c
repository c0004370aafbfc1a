// SPDX-License-Identifier: GPL-2.0
#include <lzma.h>

#include "formats/page.h"
#include "symbols/stacks.h"

/* The markup and the style, a NUL, the script and a NUL, which build.mk has packed with xz. */
extern const uint8_t packed_page[], packed_page_end[];
__asm__(".pushsection .rodata\n"
	".globl packed_page, packed_page_end\n"
	"packed_page: .incbin \"page.xz\"\n"
	"packed_page_end:\n"
	".popsection");

#define MAX_PAGE_SIZE (256 << 10)

static char *page;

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
	uint64_t memory_limit = UINT64_MAX;
	size_t read = 0, written = 0;

	page = xmalloc(MAX_PAGE_SIZE);
	if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed_page, &read,
				      packed_page_end - packed_page, (uint8_t *)page, &written,
				      MAX_PAGE_SIZE))
		errx(1, "out of memory");
	fputs(page, out);
}

/* Shape: the frame. Amount: how far back the caller is, beyond 1. Stack 0 is empty, and has no row. */
static json_t *write_stacks(FILE *out)
{
	struct rows rows = begin_rows(out, "stacks", 0);
	json_t *frames = json_array();

	for (size_t id = 1; id <= nr_stacks; id++) {
		const struct stack *stack = stack_with_id(id);
		const uint32_t shape[MAX_SHAPE] = { stack->frame->id };

		put_row(&rows, shape, 1, (const int64_t[]){ id - 1 - stack_id(stack->caller) }, 1);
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
	fprintf(out, "</script>\n<script>\n%s</script>\n", page + strlen(page) + 1);
	free(page);
}
