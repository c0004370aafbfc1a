/* SPDX-License-Identifier: GPL-2.0 */
/* What the plugin uses of qemu-arm 7.2, for which Debian ships no header. */
#ifndef ORACLE_QEMU_H
#define ORACLE_QEMU_H

#include <stddef.h>
#include <stdint.h>

struct qemu_plugin_tb;
struct qemu_plugin_insn;

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*callback)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block,
					  void (*callback)(unsigned int, void *), int flags,
					  void *data);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id,
					  void (*callback)(uint64_t, unsigned int, int64_t,
							   uint64_t, uint64_t, uint64_t, uint64_t,
							   uint64_t, uint64_t, uint64_t, uint64_t));
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id, void (*callback)(uint64_t, unsigned int,
									    int64_t, int64_t));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

/* This version of the plugin interface cannot read registers, but the emulator exports these. */
extern uintptr_t guest_base;
void *qemu_get_cpu(int index);
uint32_t cpsr_read(const uint32_t *state);

static inline const void *guest_memory(uint32_t address)
{
	return (const void *)(guest_base + address);
}

static inline uint32_t guest_word(uint32_t address)
{
	return *(const uint32_t *)guest_memory(address);
}

#endif
