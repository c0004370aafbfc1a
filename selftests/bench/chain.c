// SPDX-License-Identifier: GPL-2.0
#include "chain.h"

typedef void link_function(int left, void (*innermost)(void));

static link_function *order[CHAIN_LENGTH];

#define DEFINE_LINK(n)                                                \
	static FRAME void link_##n(int left, void (*innermost)(void)) \
	{                                                             \
		if (left)                                             \
			order[left - 1](left - 1, innermost);         \
		else                                                  \
			innermost();                                  \
		NO_TAIL_CALL();                                       \
	}
#define NAME_LINK(n) link_##n,

/* clang-format off */
#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define HUNDRED(f) TEN(f, 0) TEN(f, 1) TEN(f, 2) TEN(f, 3) TEN(f, 4) \
		   TEN(f, 5) TEN(f, 6) TEN(f, 7) TEN(f, 8) TEN(f, 9)

HUNDRED(DEFINE_LINK)

static link_function *order[CHAIN_LENGTH] = { HUNDRED(NAME_LINK) };
/* clang-format on */

void call_chain(int length, void (*innermost)(void))
{
	order[length - 1](length - 1, innermost);
}

/* Cheap, so that nearly all the time is spent at the bottom of the chain. */
void shuffle_chain(unsigned int *seed)
{
	for (int i = 0; i < CHAIN_LENGTH; i++) {
		link_function *swapped = order[i];
		int other;

		*seed = *seed * 1664525 + 1013904223;
		other = (*seed >> 16) * CHAIN_LENGTH >> 16;
		order[i] = order[other];
		order[other] = swapped;
	}
}
