/* SPDX-License-Identifier: GPL-2.0 */
/* 100 distinct functions, each of which calls the next. */
#ifndef CHAIN_H
#define CHAIN_H

#include "../record/programs/program.h"

#define CHAIN_LENGTH 100

void call_chain(int length, void (*innermost)(void));
void shuffle_chain(unsigned int *seed);

#endif
