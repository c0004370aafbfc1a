// SPDX-License-Identifier: MIT
/* The string functions that the library and the compiler call. They are local to the library. */
#include <stdlib.h>

#include "lib/basics.h"

typedef uint32_t __attribute__((may_alias)) word;

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
	const char *source = from;
	char *target = to;

	if (!(((uintptr_t)to | (uintptr_t)from) % sizeof(word))) {
#pragma GCC unroll 4
		for (; size >= sizeof(word);
		     size -= sizeof(word), target += sizeof(word), source += sizeof(word))
			*(word *)target = *(const word *)source;
	}
	while (size--)
		*target++ = *source++;
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		size_t at = to < from ? i : size - 1 - i;

		((char *)to)[at] = ((const char *)from)[at];
	}
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	char *target = to;

	if (!((uintptr_t)to % sizeof(word))) {
#pragma GCC unroll 4
		for (; size >= sizeof(word); size -= sizeof(word), target += sizeof(word))
			*(word *)target = (uint8_t)byte * 0x01010101U;
	}
	while (size--)
		*target++ = byte;
	return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
	for (const uint8_t *a = left, *b = right; size; size--, a++, b++)
		if (*a != *b)
			return *a - *b;
	return 0;
}

size_t strnlen(const char *text, size_t most)
{
	size_t length = 0;

	while (length < most && text[length])
		length++;
	return length;
}

size_t strlen(const char *text)
{
	return strnlen(text, SIZE_MAX);
}

int strncmp(const char *a, const char *b, size_t most)
{
	for (; most && *a && *a == *b; most--, a++)
		b++;
	return most ? (uint8_t)*a - (uint8_t)*b : 0;
}

int strcmp(const char *a, const char *b)
{
	return strncmp(a, b, SIZE_MAX);
}

char *strchr(const char *text, int byte)
{
	while (*text && *text != (char)byte)
		text++;
	return *text == (char)byte ? (char *)text : NULL;
}

char *strrchr(const char *text, int byte)
{
	for (size_t i = strlen(text) + 1; i--;)
		if (text[i] == (char)byte)
			return (char *)text + i;
	return NULL;
}

char *strstr(const char *text, const char *part)
{
	while (*text && !starts_with(text, part))
		text++;
	return *text || !*part ? (char *)text : NULL;
}

size_t strspn(const char *text, const char *accepted)
{
	size_t length = 0;

	while (text[length] && strchr(accepted, text[length]))
		length++;
	return length;
}

size_t strcspn(const char *text, const char *rejected)
{
	size_t length = 0;

	while (!strchr(rejected, text[length]))
		length++;
	return length;
}

/* In base 10 or 16, with no minus sign and no prefix. */
unsigned long long strtoull(const char *text, char **end, int base)
{
	static const char digits[] = "0123456789abcdef";
	const char *at = text + strspn(text, " \t\r\n+"), *last = text, *digit;
	unsigned long long value = 0;

	for (; *at >= '0' && (digit = strchr(digits, *at | ' ')) && digit - digits < base;
	     last = ++at)
		if (__builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit - digits, &value))
			value = UINT64_MAX;
	if (end)
		*end = (char *)last;
	return value;
}
