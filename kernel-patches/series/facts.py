# SPDX-License-Identifier: GPL-2.0
"""What a tree's source says about itself. Nothing here reads a version."""

import re
from collections.abc import Callable

from . import Refusal, abi
from .tree import Tree

FORCES_USER_DS = r"USER_DS|force_uaccess_begin"


def _has_set_fs(tree: Tree) -> bool:
    return tree.has("arch/arm/include/asm/uaccess.h", r"\bget_fs\b")


def _unsafe_stack_copy(tree: Tree) -> bool:
    if not tree.has("core", r"__output_copy_user\("):
        return False
    # One mainline change both disabled faults and fixed the return value.
    if not tree.has("kernel/events/internal.h", "pagefault_disable"):
        return True
    return _has_set_fs(tree) and not tree.has(
        "core", FORCES_USER_DS, "perf_output_sample_ustack")


# The names that `when` lists in an edits.toml.
FACTS: dict[str, Callable[[Tree], bool]] = {
    "set_fs": _has_set_fs,
    "unsafe_stack_copy": _unsafe_stack_copy,
    "any_caller_regs": lambda tree: tree.has(
        "arm-header", r"define\s+perf_arch_fetch_caller_regs"),
    "exact_caller_regs": lambda tree: tree.has(
        "arm-header", r"mov\s+%\w+, pc|str\s+pc|_THIS_IP_"),
    "core_has_regs": lambda tree: tree.has(
        "core", r"\bperf_reg_validate\("),
    "core_has_stack": lambda tree: tree.has(
        "core", r"\bperf_output_sample_ustack\("),
    "core_has_switch": lambda tree: tree.has(
        "core", r"\bperf_event_switch_output\b"),
    "arm_has_regs": lambda tree: tree.has(
        "arch/arm/Kconfig", r"select\s+HAVE_PERF_REGS\b"),
    "sched_in_has_prev": lambda tree: tree.has(
        "header", r"__perf_event_task_sched_in\([^)]*,"),
    "callchain_needs_pmu": lambda tree: tree.has(
        "arch/arm/kernel/perf_event.c", r"\bperf_callchain_kernel\(") and
    not tree.has("arch/arm/kernel/Makefile",
                 r"\(CONFIG_PERF_EVENTS\).*\bperf_event\.o"),
    "callchain_moved": lambda tree:
    "arch/arm/kernel/perf_callchain.c" in tree.edited and
    not (tree.root / "arch/arm/kernel/perf_callchain.c").exists(),
    "arm_fp_helper": lambda tree: tree.has("arm-header", r"\bperf_arm_fp\b"),
    "regs_without_mm": lambda tree: not tree.has(
        "core", r"current->mm|is_user_task", "perf_sample_regs_user"),
    "core_has_preempt_flag": lambda tree: tree.has(
        "core", "SWITCH_OUT_PREEMPT"),
    "reports_dead_tasks": lambda tree: tree.has(
        "core", "pid_alive", "perf_event_pid_type"),
    "ignores_exclude_callchain_user": lambda tree:
    tree.has("uapi", r"\bexclude_callchain_user\b") and not any(
        tree.has(name, r"attr\.exclude_callchain_user")
        for name in ("core", "callchain")),
    "hotplug_frees_swevents": lambda tree: tree.has(
        "core", "swevent_hlist_release", "perf_event_exit_cpu"),
    "bare_cpu_calls": lambda tree: tree.has(
        "core", r"cpu_function_call\(event->cpu, \w*_enable"),
    "timer_from_switch": lambda tree: tree.has(
        "core", r"\b__hrtimer_start_range_ns\("),
    "ring_unlinks_at_once": lambda tree: tree.has(
        "core", r"list_del_init\(", "ring_buffer_detach"),
    "sleeping_spinlocks": lambda tree: tree.has(
        "kernel/Kconfig.preempt", r"config\s+PREEMPT_RT"),
    "our_stack_copy": lambda tree: tree.has(
        "kernel/events/user_copy.c", "perf_output_user_bytes"),
    "can_add_data_src": lambda tree:
    not tree.has("uapi", "PERF_SAMPLE_DATA_SRC") and
    not abi.clash(tree, "PERF_SAMPLE_DATA_SRC"),
    "walk_forces_user_ds": lambda tree: tree.has("callchain", FORCES_USER_DS),
}


def _member(tree: Tree, struct: str, pattern: str) -> str:
    found = re.findall(pattern, tree.code("header", struct))
    if len(found) != 1:
        raise Refusal(f"{tree.path('header')}: {struct} has {len(found)} "
                      f"members like /{pattern}/, not one")
    return str(found[0])


def _begin_arguments(tree: Tree) -> str:
    # Where there is an nmi argument, it defers the reader's wake-up.
    if tree.has("header", r"perf_output_begin\([^)]*\bnmi\b"):
        return "header.size, 1, 0"
    return "header.size"


def _attr_padding(tree: Tree) -> str:
    missing = 80 - abi.fields(tree)[1]
    return f"\t__u8\t__reserved_3[{missing}];\n" if missing > 0 else ""


# Words in our new files and insertions that differ from tree to tree.
WORDS: dict[str, Callable[[Tree], str]] = {
    "TREE_RING": lambda tree: _member(
        tree, "struct perf_output_handle", r"\*(rb|buffer);"),
    "TREE_UNIQUE_PMU": lambda tree: _member(
        tree, "struct perf_cpu_context", r"\*((?:active|unique)_pmu);"),
    "TREE_BEGIN_ARGUMENTS": _begin_arguments,
    "TREE_ATTR_PADDING": _attr_padding,
    "TREE_TP_VALUE": lambda tree: "tp_value[0]" if tree.has(
        "arch/arm/include/asm/thread_info.h", r"tp_value\[") else "tp_value",
}


def holds(tree: Tree, conditions: list[str]) -> bool:
    """Test names from FACTS; "!" in front asks for the opposite."""
    return all(FACTS[name.lstrip("!")](tree) != name.startswith("!")
               for name in conditions)


def fill(tree: Tree, text: str) -> str:
    return re.sub("|".join(WORDS), lambda word: WORDS[word[0]](tree), text)
