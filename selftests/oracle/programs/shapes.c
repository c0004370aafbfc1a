// SPDX-License-Identifier: GPL-2.0
/* One function for each shape of frame that compilers produce. The oracle checks the stacks. */
#include <alloca.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "programs.h"

struct wide {
	int words[7];
};

volatile int sink;

#ifdef FAR_LEAF
__attribute__((section(".far")))
#endif
APART int
leaf(int x)
{
	return x * 3 + 1;
}

APART static int leaf_with_registers(const int *v, int n)
{
	int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6;

	for (int i = 0; i < n; i++) {
		a += v[i] * b;
		b ^= c + i;
		c += d >> 1;
		d -= e * a;
		e |= f + v[i];
		f += a;
	}
	return a + b + c + d + e + f;
}

APART static int leaf_with_locals(int x)
{
	volatile int local[5];

	local[x & 3] = x;
	return local[x & 3];
}

APART static int shrink_wrapped(int x)
{
	if (x & 1)
		return 0;
	return leaf(x) + leaf(x + 1);
}

APART static int tail_call(int x)
{
	return x & 2 ? leaf(x) : shrink_wrapped(leaf(x));
}

APART static int indirect_tail_call(int (*const volatile *function)(int), int x)
{
	if (x & 1)
		x = leaf(x);
	return (*function)(x);
}

APART static int conditional_return(int x, int y)
{
	volatile int local[3];

	local[0] = leaf(x);
	if (local[0] & 4)
		return y;
	sink = y;
	return local[0] > y ? x : leaf(y) + 1;
}

APART static int jump_table(int x)
{
	switch (x & 7) {
	case 0:
		return leaf(x) + 1;
	case 1:
		return x;
	case 2:
		return tail_call(x);
	case 3:
		sink = 3;
		return leaf(2) * leaf(x);
	case 4:
		return leaf_with_locals(x) - 1;
	case 5:
		return x * x;
	case 6:
		return sink;
	default:
		return shrink_wrapped(x) ^ x;
	}
}

APART static int looping_switch(unsigned int state)
{
	for (int total = 0;; total++) {
		switch (state % 6) {
		case 0:
			return total;
		case 1:
			state = leaf(0) - 1;
			break;
		case 2:
			total += leaf(total);
			state = 1;
			break;
		case 3:
			sink = total;
			state = 2;
			break;
		case 4:
			state = leaf_with_locals(3);
			break;
		default:
			state = 4;
		}
	}
}

APART static int computed_goto(const uint8_t *program)
{
	static const void *const labels[] = { &&add, &&call, &&twice, &&done };
	int total = 0;

	goto *labels[*program++];
add:
	total += 3;
	goto *labels[*program++];
call:
	total = leaf(total);
	goto *labels[*program++];
twice:
	total *= 2;
	goto *labels[*program++];
done:
	return total;
}

APART static int with_alloca(int n)
{
	char *bytes = alloca(n + 8);

	memset(bytes, n, n + 8);
	if (n & 1)
		bytes = memcpy(alloca(n + 8), bytes, n + 8);
	return leaf(bytes[n]) + bytes[0];
}

APART static int with_array(int n)
{
	int total = 0;

	for (int size = 1; size < 3; size++) {
		int array[n + size];

		memset(array, 0, sizeof(array));
		total += leaf_with_registers(array, size) + with_alloca(size);
	}
	return total;
}

APART static int over_aligned(int x)
{
	int array[4] __attribute__((aligned(64))) = { x };

	return leaf_with_registers(array, 2) + 1;
}

APART static int large_frame(int x)
{
	volatile char bytes[5003];

	bytes[x] = 1;
	return leaf(bytes[x]) + 1;
}

APART static int huge_frame(int x)
{
	volatile char bytes[300123];

	bytes[x] = 1;
	return large_frame(bytes[x]) + 1;
}

APART static int variadic(int count, ...)
{
	va_list arguments;
	int total = 0;

	va_start(arguments, count);
	while (count--)
		total += leaf(va_arg(arguments, int));
	va_end(arguments);
	return total;
}

APART static int tail_call_to_variadic(int x)
{
	return variadic(2, leaf(x), x);
}

APART static int split_structure(int x, struct wide wide)
{
	return leaf_with_registers(wide.words, x & 3) + 1;
}

APART static int saves_floats(double x)
{
	double a = x * 1.37, b = x / 2.91e-7;

	sink = leaf((int)a);
	a += b * leaf((int)x);
	return (int)(a * 1e-9 + b * 1e-9 + leaf(1));
}

APART static int divides(int64_t x, int y)
{
	return (int)(x * 1000003 / (y | 1)) + y % (int)((x & 7) + 1);
}

APART static int recursive(int depth)
{
	int inner = depth ? recursive(depth - 1) : jump_table(sink);

	sink = inner;
	return inner + depth;
}

APART static int may_abort(int x)
{
	if (x < 0)
		abort();
	return leaf(x) + 0x12345678;
}

static int compare(const void *a, const void *b)
{
	return leaf(*(const int *)a) - leaf(*(const int *)b);
}

void run_shapes(int x)
{
	static int (*const volatile function)(int) = shrink_wrapped;
	static const uint8_t program[] = { 0, 1, 2, 1, 0, 2, 3 };
	struct wide wide = { { x, 5, 3, 9, 1, 7, 2 } };

	sink = tail_call(x) + indirect_tail_call(&function, x) + conditional_return(x, 9);
	sink = jump_table(x) + looping_switch(x) + computed_goto(program);
	sink = with_alloca(x) + with_array(x) + over_aligned(x) + huge_frame(x);
	sink = variadic(5, 1, 2, 3, 4, x) + tail_call_to_variadic(x) + split_structure(x, wide);
	sink = saves_floats(x) + divides(x, x + 5) + recursive(x & 7) + may_abort(x);
	qsort(wide.words, 7, sizeof(int), compare);
}
