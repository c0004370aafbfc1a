// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lib/files/dex.h"

#define MAX_STRING (JAVA_NAME_SIZE / 2)
#define STRING_STEP 128
#define METHOD_ID_SIZE 8

uint32_t dex_word(const struct dex_bytes *bytes, uint32_t address)
{
	uint32_t word;

	return bytes->read(bytes, address, &word, sizeof(word)) == sizeof(word) ? word : 0;
}

/* Returns its length. */
static size_t read_string(const struct dex_bytes *bytes, uint32_t address, char text[MAX_STRING])
{
	for (size_t done = 0, size; address && done + STRING_STEP <= MAX_STRING; done += size) {
		size = bytes->read(bytes, address + done, text + done, STRING_STEP);
		if (!size)
			break;
		if (strnlen(text + done, size) < size)
			return strlen(text);
	}
	return 0;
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

static uint32_t string_with_index(const struct dex *dex, uint32_t index)
{
	uint32_t at = table_word(dex, &dex->header.strings, 4 * index);

	if (index >= dex->header.strings.count || !at || at >= dex->header.file_size)
		return 0;
	at += dex->start;
	dex_number(dex->bytes, &at); /* its length, in UTF-16 */
	return at;
}

bool dex_method_name(const struct dex *dex, uint32_t index, char name[JAVA_NAME_SIZE])
{
	const struct dex_header *header = &dex->header;
	uint16_t type = table_word(dex, &header->methods, METHOD_ID_SIZE * index);

	if (index >= header->methods.count || type >= header->types.count)
		return false;
	return dex_join_name(dex->bytes,
			     string_with_index(dex, table_word(dex, &header->types, 4 * type)),
			     string_with_index(dex, table_word(dex, &header->methods,
							       METHOD_ID_SIZE * index + 4)),
			     name);
}

bool dex_join_name(const struct dex_bytes *bytes, uint32_t descriptor, uint32_t method,
		   char name[JAVA_NAME_SIZE])
{
	size_t length = read_string(bytes, descriptor, name);
	char *last;

	if (!length || *name != 'L' || strchr(name, ';') != name + length - 1)
		return false;
	for (last = name; last[1]; last++)
		*last = last[1] == '/' || last[1] == ';' ? '.' : last[1];
	return read_string(bytes, method, last) && !last[strcspn(last, "/;")];
}
