// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "lib/heap/near.h"

/* Longer names are compared by this much of their start. */
#define MAX_LENGTH 255

static bool is_same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest letters to add, drop, change or swap to make it a part of the name (Sellers, 1980). */
static size_t count_edits(const char *wanted, size_t length, const char *name)
{
	size_t columns[3][MAX_LENGTH + 1], fewest = length;

	for (size_t i = 0; i <= length; i++)
		columns[0][i] = i;
	for (size_t j = 1; name[j - 1] && j <= MAX_LENGTH; j++) {
		const size_t *last = columns[(j - 1) % 3], *before = columns[(j + 1) % 3];
		size_t *edits = columns[j % 3];

		edits[0] = 0;
		for (size_t i = 1; i <= length; i++) {
			edits[i] =
				min_u64(min_u64(edits[i - 1], last[i]) + 1,
					last[i - 1] + !is_same_letter(wanted[i - 1], name[j - 1]));
			if (i > 1 && j > 1 && is_same_letter(wanted[i - 1], name[j - 2]) &&
			    is_same_letter(wanted[i - 2], name[j - 1]))
				edits[i] = min_u64(edits[i], before[i - 2] + 1);
		}
		fewest = min_u64(fewest, edits[length]);
	}
	return fewest;
}

void near_offer(struct near_names *near, const char *name)
{
	size_t length = strnlen(near->wanted, MAX_LENGTH), its_length = strnlen(name, MAX_LENGTH);
	size_t edits = count_edits(near->wanted, length, name), at;
	/* Of two that need as many edits, the one with less around the match is nearer. */
	size_t distance = edits * (MAX_LENGTH + 1) + abs((int)its_length - (int)length);

	if (edits > (length + 1) / 3)
		return;
	name = name_of(name);
	for (size_t i = 0; i < near->count; i++)
		if (near->best[i].name == name)
			return;
	at = COUNT_WHILE(i, near->count, near->best[i].distance <= distance);
	if (at == MAX_NEAR_NAMES)
		return;
	near->count = min_u64(near->count + 1, MAX_NEAR_NAMES);
	memmove(&near->best[at + 1], &near->best[at], (near->count - 1 - at) * sizeof(*near->best));
	near->best[at] = (struct near_name){ name, distance };
}

const char *near_text(const struct near_names *near)
{
	const char *text = near->count ? name_printf("'%s'", near->best[0].name) : NULL;

	for (size_t i = 1; i < near->count; i++)
		text = name_printf("%s%s'%s'", text, i + 1 < near->count ? ", " : " or ",
				   near->best[i].name);
	return text;
}
