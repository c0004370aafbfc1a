// SPDX-License-Identifier: GPL-2.0
#include "lib/files/dex.h"

#define MAX_STRING 1024
#define STRING_STEP 128
#define METHOD_ID_SIZE 8

uint32_t dex_word(const struct dex_bytes *bytes, uint32_t address)
{
	uint32_t word;

	return bytes->read(bytes, address, &word, sizeof(word)) == sizeof(word) ? word : 0;
}

char *dex_string(const struct dex_bytes *bytes, uint32_t address)
{
	char text[MAX_STRING];

	for (size_t done = 0, size; done + STRING_STEP <= sizeof(text); done += size) {
		size = bytes->read(bytes, address + done, text + done, STRING_STEP);
		if (!size)
			break;
		if (memchr(text + done, 0, size))
			return *text ? xstrdup(text) : NULL;
	}
	return NULL;
}

uint32_t dex_number(const struct dex_bytes *bytes, uint32_t *address)
{
	uint8_t digits[5] = {};
	uint32_t number = 0;

	bytes->read(bytes, *address, digits, sizeof(digits));
	for (size_t i = 0; i < sizeof(digits); i++) {
		number |= (digits[i] & 0x7fu) << 7 * i;
		++*address;
		if (digits[i] < 0x80)
			break;
	}
	return number;
}

bool dex_open(struct dex *dex, const struct dex_bytes *bytes, uint32_t start)
{
	dex->bytes = bytes;
	dex->start = start;
	return bytes->read(bytes, start, &dex->header, sizeof(dex->header)) ==
		       sizeof(dex->header) &&
	       !memcmp(dex->header.magic, "dex\n0", 5);
}

static uint32_t table_word(const struct dex *dex, const struct dex_table *table, uint32_t offset)
{
	return dex_word(dex->bytes, dex->start + table->offset + offset);
}

static char *string_with_index(const struct dex *dex, uint32_t index)
{
	uint32_t at = table_word(dex, &dex->header.strings, 4 * index);

	if (index >= dex->header.strings.count || !at || at >= dex->header.file_size)
		return NULL;
	at += dex->start;
	dex_number(dex->bytes, &at); /* its length, in UTF-16 */
	return dex_string(dex->bytes, at);
}

char *dex_method_name(const struct dex *dex, uint32_t index)
{
	const struct dex_header *header = &dex->header;
	uint16_t type = table_word(dex, &header->methods, METHOD_ID_SIZE * index);

	if (index >= header->methods.count || type >= header->types.count)
		return NULL;
	return java_method_name(string_with_index(dex, table_word(dex, &header->types, 4 * type)),
				string_with_index(dex, table_word(dex, &header->methods,
								  METHOD_ID_SIZE * index + 4)));
}

char *java_method_name(char *descriptor, char *method)
{
	char *end = descriptor ? strchr(descriptor, ';') : NULL, *name = NULL;

	if (end && method && *descriptor == 'L' && !end[1] && !strpbrk(method, "/;")) {
		*end = '.';
		for (char *slash = descriptor; (slash = strchr(slash, '/'));)
			*slash = '.';
		name = concat(descriptor + 1, method, NULL);
	}
	free(descriptor);
	free(method);
	return name;
}
