// SPDX-License-Identifier: GPL-2.0
#include <jansson.h>

#include "lib/heap/names.h"
#include "lib/heap/table.h"

static htab_t names;
static struct table noted;
static const char **all_notes;
static size_t nr_notes;

/* The length of the printable character at text, or 0. */
static size_t printable_length(const unsigned char *text)
{
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	json_t *valid;

	if (text[0] < 0x80)
		return text[0] >= ' ' && text[0] != 0x7f;
	/* C1 controls, and the two separators that some readers take for the end of a line. */
	if ((text[0] == 0xc2 && text[1] < 0xa0) ||
	    starts_with((const char *)text, "\xe2\x80\xa8") ||
	    starts_with((const char *)text, "\xe2\x80\xa9"))
		return 0;
	valid = json_stringn((const char *)text, strnlen((const char *)text, length));
	if (!valid)
		return 0;
	json_decref(valid);
	return length;
}

const char *name_of(const char *bytes)
{
	char *text = xmalloc(4 * strlen(bytes) + 1), *end = text;
	void **slot;

	while (*bytes) {
		size_t length = printable_length((const unsigned char *)bytes);

		if (length)
			end = mempcpy(end, bytes, length);
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*bytes);
		bytes += length ? length : 1;
	}
	*end = '\0';

	if (!names)
		names = htab_create(1024, htab_hash_string, htab_eq_string, NULL);
	slot = htab_find_slot(names, text, INSERT);
	if (!*slot)
		*slot = xstrdup(text);
	free(text);
	return *slot;
}

const char *name_from_heap(char *text)
{
	const char *name = name_of(text);

	free(text);
	return name;
}

const char *keep_note(const char *note)
{
	table_get(&noted, (uintptr_t)note, 0, sizeof(struct key));
	if (noted.count > nr_notes)
		*APPEND(all_notes, nr_notes) = note;
	return note;
}

size_t get_notes(const char *const **notes)
{
	*notes = all_notes;
	return nr_notes;
}
