// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "remote/protocol.h"

#define MARK "@@"
#define ESCAPE '='
#define FLIP 0x40
#define DELETE 0x7f

bool message_send(int fd, enum message_type type, const void *bytes, size_t size)
{
	char line[sizeof(MARK) + 2 * MESSAGE_SIZE + 1], *end = stpcpy(line, MARK);
	const unsigned char *from = bytes;

	*end++ = type;
	for (size_t i = 0; i < size; i++) {
		/* A terminal leaves NUL alone, and half of a recording is that. */
		bool is_special =
			from[i] && (from[i] < ' ' || from[i] == DELETE || from[i] == ESCAPE);

		if (is_special)
			*end++ = ESCAPE;
		*end++ = is_special ? from[i] ^ FLIP : from[i];
	}
	*end++ = '\n';
	for (const char *at = line; at < end;) {
		ssize_t written = write(fd, at, end - at);

		if (written <= 0)
			return false;
		at += written;
	}
	return true;
}

bool inbox_fill(struct inbox *inbox)
{
	ssize_t got;

	inbox->end -= inbox->start;
	memmove(inbox->bytes, inbox->bytes + inbox->start, inbox->end);
	inbox->start = 0;
	/* No message is that long. */
	if (inbox->end == sizeof(inbox->bytes))
		inbox->end = 0;
	got = read(inbox->fd, inbox->bytes + inbox->end, sizeof(inbox->bytes) - inbox->end);
	inbox->end += got > 0 ? got : 0;
	return got > 0 || (got < 0 && errno == EINTR);
}

static size_t unescape(char *text, const char *end)
{
	char *to = text;

	for (const char *from = text; from < end; from++)
		*to++ = *from == ESCAPE && from + 1 < end ? *++from ^ FLIP : *from;
	*to = '\0';
	return to - text;
}

bool inbox_take(struct inbox *inbox, struct message *message)
{
	char *line = inbox->bytes + inbox->start, *mark;
	char *end = memchr(line, '\n', inbox->end - inbox->start);

	if (!end)
		return false;
	inbox->start += end + 1 - line;
	while (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	/* A prompt may have left its line open. */
	mark = strstr(line, MARK);
	if (mark && mark[strlen(MARK)]) {
		char *text = mark + strlen(MARK) + 1;

		*message = (struct message){ text[-1], text, unescape(text, end) };
	} else {
		*message = (struct message){ MESSAGE_NOISE, line, end - line };
	}
	return true;
}
