/* SPDX-License-Identifier: GPL-2.0 */
/* Samples taken at a moment when every register and stack byte is known. */
#ifndef SCENE_H
#define SCENE_H

#include "event.h"

/* Load from r0; make system call r7; count r0 down. *_at is where each does so. */
long known_load(const uint32_t *regs);
long known_syscall(const uint32_t *regs);
long known_spin(const uint32_t *regs);
extern const char known_load_at[], known_syscall_at[], known_spin_at[];

struct scene {
	uint32_t regs[NR_REGS];
	uint8_t *stack;
	size_t stack_size;
};

/* Random registers, and SP at the start of random bytes that a guard page ends. */
struct scene new_scene(size_t stack_pages);

/* Each sets the registers it needs, PC among them, and returns the sample they gave. */
struct record sample_fault(struct event *event, struct scene *scene);
struct record sample_syscall(struct event *event, struct scene *scene);
struct record sample_sleep(struct event *event, struct scene *scene);

void fault(const struct event *event, struct scene *scene);
void check_regs(const struct record *sample, const struct scene *scene, uint32_t mask);
void check_stack(const struct record *sample, const struct scene *scene, size_t size);

#endif
