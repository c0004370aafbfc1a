// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Only where a member lies is needed, which zip libraries do not tell. The numbers are offsets in
 * the structures of PKWARE's APPNOTE.TXT, section 4.3.
 */
#include "lib/files/zip.h"

enum {
	END_SIGNATURE = 0x06054b50,
	END_DIRECTORY = 16,
	END_COMMENT_LENGTH = 20,
	END_SIZE = 22,

	ENTRY_SIGNATURE = 0x02014b50,
	ENTRY_METHOD = 10,
	ENTRY_STORED_SIZE = 20,
	ENTRY_NAME_LENGTH = 28,
	ENTRY_EXTRA_LENGTH = 30,
	ENTRY_COMMENT_LENGTH = 32,
	ENTRY_HEADER = 42,
	ENTRY_SIZE = 46,

	HEADER_SIGNATURE = 0x04034b50,
	HEADER_NAME_LENGTH = 26,
	HEADER_EXTRA_LENGTH = 28,
	HEADER_SIZE = 30,
};

struct zip {
	const char *bytes;
	uint64_t size;
};

/* 0 outside the file. */
static uint64_t number_at(const struct zip *zip, uint64_t at, size_t size)
{
	uint32_t number = 0;

	if (at + size <= zip->size)
		memcpy(&number, zip->bytes + at, size);
	return number;
}

/* Where the central directory begins, or the end of the file. A comment may follow its trailer. */
static uint64_t first_entry(const struct zip *zip)
{
	for (uint64_t comment = 0; comment <= UINT16_MAX && END_SIZE + comment <= zip->size;
	     comment++) {
		uint64_t end = zip->size - END_SIZE - comment;

		if (number_at(zip, end, 4) == END_SIGNATURE &&
		    number_at(zip, end + END_COMMENT_LENGTH, 2) == comment)
			return number_at(zip, end + END_DIRECTORY, 4);
	}
	return zip->size;
}

static uint64_t next_entry(const struct zip *zip, uint64_t entry)
{
	return entry + ENTRY_SIZE + number_at(zip, entry + ENTRY_NAME_LENGTH, 2) +
	       number_at(zip, entry + ENTRY_EXTRA_LENGTH, 2) +
	       number_at(zip, entry + ENTRY_COMMENT_LENGTH, 2);
}

static bool is_entry(const struct zip *zip, uint64_t entry)
{
	return number_at(zip, entry, 4) == ENTRY_SIGNATURE && next_entry(zip, entry) <= zip->size;
}

/* zipalign pads a member's own header, so the directory alone does not give the offset. */
static bool read_member(const struct zip *zip, uint64_t entry, struct zip_member *member)
{
	uint64_t header = number_at(zip, entry + ENTRY_HEADER, 4);
	uint64_t offset = header + HEADER_SIZE + number_at(zip, header + HEADER_NAME_LENGTH, 2) +
			  number_at(zip, header + HEADER_EXTRA_LENGTH, 2);
	uint64_t size = number_at(zip, entry + ENTRY_STORED_SIZE, 4);

	if (!is_entry(zip, entry) || number_at(zip, entry + ENTRY_METHOD, 2) ||
	    number_at(zip, header, 4) != HEADER_SIGNATURE || offset + size > zip->size)
		return false;
	*member = (struct zip_member){ zip->bytes + entry + ENTRY_SIZE,
				       number_at(zip, entry + ENTRY_NAME_LENGTH, 2), offset, size };
	return true;
}

/* It reads only one member's header, since each would be another read from the disk. */
bool zip_member_at(const void *bytes, size_t size, uint64_t offset, struct zip_member *member)
{
	const struct zip zip = { bytes, size };
	uint64_t nearest = size, nearest_header = 0;

	for (uint64_t at = first_entry(&zip); is_entry(&zip, at); at = next_entry(&zip, at)) {
		uint64_t header = number_at(&zip, at + ENTRY_HEADER, 4);

		if (header <= offset && header >= nearest_header) {
			nearest = at;
			nearest_header = header;
		}
	}
	return read_member(&zip, nearest, member) && offset - member->offset < member->size;
}

bool zip_member_named(const void *bytes, size_t size, const char *name, struct zip_member *member)
{
	const struct zip zip = { bytes, size };
	size_t length = strlen(name);

	for (uint64_t at = first_entry(&zip); is_entry(&zip, at); at = next_entry(&zip, at))
		if (number_at(&zip, at + ENTRY_NAME_LENGTH, 2) == length &&
		    !memcmp(zip.bytes + at + ENTRY_SIZE, name, length))
			return read_member(&zip, at, member);
	return false;
}
