# SPDX-License-Identifier: GPL-2.0
"""What the kernel under test has, by its configuration and its source.

A test decides from these whether to skip. It cannot decide from a sample, because a missing
feature and a broken one give the same wrong sample.
"""

import os
import re
from pathlib import Path


def _config() -> str:
    return Path(os.environ["KERNEL"], ".config").read_text()


def has_option(option: str) -> bool:
    return f"\nCONFIG_{option}=y\n" in _config()


def is_older_than(major: int, minor: int) -> bool:
    release = Path(os.environ["KERNEL"], "include/config/kernel.release").read_text()
    return [int(number) for number in re.findall(r"\d+", release)[:2]] < [major, minor]


def timer_lateness() -> int:
    """In nanoseconds. Coarse timers are checked at each tick, against a time up to a tick old."""
    if has_option("HIGH_RES_TIMERS"):
        return 0
    return 2 * 1_000_000_000 // int(re.findall(r"\nCONFIG_HZ=(\d+)", _config())[0])


def address_of(symbol: str) -> int:
    """/proc/kallsyms may have only functions, but the build's map has data too."""
    symbols = Path(os.environ["KERNEL"], "System.map").read_text()
    return int(re.findall(rf"(?m)^(\w+) \w {symbol}$", symbols)[0], 16)


def _source_lacks(path: str, pattern: str) -> bool:
    """Without the source nothing is known to be missing, so every test runs."""
    build = Path(os.environ["KERNEL"])
    source = build / "source" if (build / "source").is_dir() else build
    if not (source / "kernel/events/core.c").exists():
        return False
    file = source / path
    return not (file.exists() and re.search(pattern, file.read_text(errors="replace")))


def lacking() -> list[str]:
    """The features that it lacks, by the names that the ABI tests read from KERNEL_LACKS."""
    copy_faults = _source_lacks("arch/arm/kernel/perf_read_user.c", "perf_read_user")
    lacks = {
        # Mainline's macro is enough for a kernel that unwinds itself by frame pointers.
        "caller-regs": has_option("ARM_UNWIND") and _source_lacks(
            "arch/arm/include/asm/perf_event.h", r"PERF_ARM_FP|_THIS_IP_"),
        "aged-pages": copy_faults or has_option("CPU_CACHE_VIVT"),
        "abort-free-copy": copy_faults,
    }
    return [feature for feature, absent in lacks.items() if absent]
