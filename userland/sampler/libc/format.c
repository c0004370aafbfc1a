// SPDX-License-Identifier: MIT
/* The library's messages. Its formats have %s, %.*s, %d, and %u and %x with #, z or ll. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/basics.h"

struct output {
	char *text;
	size_t capacity, length;
};

static void put_text(struct output *out, const char *text, size_t most)
{
	for (; most && *text; most--, text++, out->length++)
		if (out->length + 1 < out->capacity)
			out->text[out->length] = *text;
}

static void put_number(struct output *out, uint64_t value, unsigned int base)
{
	char digits[24], *first = digits + sizeof(digits);

	do
		*--first = "0123456789abcdef"[value % base];
	while (value /= base);
	put_text(out, first, digits + sizeof(digits) - first);
}

int vsnprintf(char *text, size_t capacity, const char *format, va_list args)
{
	struct output out = { text, capacity, 0 };

	for (; *format; format++) {
		bool is_long = starts_with(format, "%ll");
		size_t most = starts_with(format, "%.*") ? (size_t)va_arg(args, int) : SIZE_MAX;

		if (*format != '%') {
			put_text(&out, format, 1);
			continue;
		}
		put_text(&out, "0x", format[1] == '#' ? SIZE_MAX : 0);
		format += 1 + strspn(format + 1, "#.*lz");
		if (*format == 's') {
			put_text(&out, va_arg(args, const char *), most);
		} else if (*format == 'd') {
			int64_t value = va_arg(args, int);

			put_text(&out, "-", value < 0);
			put_number(&out, value < 0 ? -value : value, 10);
		} else {
			put_number(&out,
				   is_long ? va_arg(args, unsigned long long) :
					     va_arg(args, unsigned int),
				   *format == 'x' ? 16 : 10);
		}
	}
	if (capacity)
		text[min_u64(out.length, capacity - 1)] = '\0';
	return out.length;
}

int snprintf(char *text, size_t capacity, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(text, capacity, format, args);
	va_end(args);
	return length;
}

/* Those that opening an event or writing a file can give. */
char *strerror(int error)
{
	static const char *const texts[] = {
		[EPERM] = "Operation not permitted",
		[ENOENT] = "No such file or directory",
		[ESRCH] = "No such process",
		[EIO] = "Input/output error",
		[EAGAIN] = "Resource temporarily unavailable",
		[ENOMEM] = "Cannot allocate memory",
		[EACCES] = "Permission denied",
		[EBUSY] = "Device or resource busy",
		[ENODEV] = "No such device",
		[ENOTDIR] = "Not a directory",
		[EISDIR] = "Is a directory",
		[EINVAL] = "Invalid argument",
		[EMFILE] = "Too many open files",
		[EFBIG] = "File too large",
		[ENOSPC] = "No space left on device",
		[EROFS] = "Read-only file system",
		[ENAMETOOLONG] = "File name too long",
		[ENOSYS] = "Function not implemented",
		[EOPNOTSUPP] = "Operation not supported",
		[ENOBUFS] = "No buffer space available",
	};
	static char other[24];

	if ((size_t)error < ARRAY_SIZE(texts) && texts[error])
		return (char *)texts[error];
	snprintf(other, sizeof(other), "Error %d", error);
	return other;
}
