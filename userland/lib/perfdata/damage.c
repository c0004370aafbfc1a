// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <inttypes.h>

#include "lib/heap/heap.h"
#include "lib/perfdata/damage.h"
#include "lib/perfdata/record.h"

#define COPY_AGAIN "Copy it again with 'adb pull', 'adb exec-out' or scp"

/* Every mapping's record begins with an LF that follows no CR, so a sound file has many. */
void check_line_ends(struct input *input)
{
	bool any = false;

	input_rewind(input);
	for (uint64_t at = 0; (at = input_find(input, at + 1, "\n", 1)) < input->size; any = true)
		if (*(const char *)input_bytes(input, at - 1, 1) != '\r')
			return;
	if (any)
		errx(1,
		     "%s: every LF byte in it has become CR LF, as happens through 'adb shell', a terminal or a transfer in text mode. " COPY_AGAIN,
		     input->name);
}

void refuse(struct input *input, const char *why)
{
	check_line_ends(input);
	errx(1, "%s: %s", input->name, why);
}

void refuse_damaged(struct input *input, uint64_t from, uint64_t to)
{
	const char *rescue = "";

	if (from)
		rescue = format_text(", or read its sound part with 'head -c %" PRIu64
				     " FILE | armstack report -i -'",
				     from);
	refuse(input, format_text("it is damaged between bytes %" PRIu64 " and %" PRIu64
				  ". " COPY_AGAIN "%s",
				  from, to, rescue));
}

void check_magic(struct input *input)
{
	static const uint64_t wanted = PERFDATA_MAGIC;
	size_t size = min_u64(input->size, INPUT_MAX_BYTES);
	const char *bytes = input_bytes(input, 0, size);
	const char *found = memmem(bytes, size, &wanted, sizeof(wanted)), *why;
	uint64_t magic = 0;

	memcpy(&magic, bytes, min_u64(size, sizeof(magic)));
	if (magic == wanted)
		return;
	if (!size)
		why = "it is empty";
	else if (magic == bswap_64(wanted) || !memcmp(&magic, "PERFFILE", sizeof(magic)))
		why = "this perf.data was not recorded by armstack, and is big-endian or very old: read it with 'perf report'";
	else if ((uint16_t)magic == 0x8b1f)
		why = "it is compressed: use 'zcat FILE | armstack report -i -'";
	else if ((uint16_t)magic == 0xfeff || (magic & 0xffffff) == 0xbfbbef)
		why = "it has been saved as Unicode text, as PowerShell's > does. Copy it again with 'adb pull' or scp";
	else if (found)
		why = format_text(
			"%td bytes of something else come before the recording. If 'adb exec-out' mixed messages into it, record again with 2>/dev/null",
			found - bytes);
	else
		why = "not a recording: it does not begin with PERFILE2";
	errx(1, "%s: %s", input->name, why);
}

void check_tail(struct input *input, uint64_t sound, uint64_t offset)
{
	static const enum perfdata_kind kinds[] = { PERFDATA_PROGRESS, PERFDATA_CHECKSUM };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct perfdata_update start = {
			{ PERFDATA_RECORD_EVENT_UPDATE, 0,
			  sizeof(start) + perfdata_fixed_size(kinds[i]) },
			kinds[i],
			1,
		};
		uint64_t found;

		input_rewind(input);
		found = input_find(input, offset + 1, &start, sizeof(start));
		if (found < input->size)
			refuse_damaged(input, sound, found);
	}
}
