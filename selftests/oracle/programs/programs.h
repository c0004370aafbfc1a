/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACLE_PROGRAMS_H
#define ORACLE_PROGRAMS_H

/* Keeps a function whole and out of line. */
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

extern volatile int sink;

int leaf(int x);
void run_shapes(int x);

#endif
