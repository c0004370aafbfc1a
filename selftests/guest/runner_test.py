#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""How make test counts what a program prints, and which features it lets a kernel lack."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import guest
import kernel
import run_tests
import tap

ONE_SKIP = "1..2\nok 1 first\nok 2 second # SKIP no second CPU"


def totals(output: str, status: int = 0, skips: str | None = None) -> tuple[int, str]:
    """The runner's status and last line, for a program with this output and status."""
    folder = guest.scratch()
    (folder / "program").write_text(f"#!/bin/sh\ncat <<END\n{output}\nEND\nexit {status}\n")
    (folder / "program").chmod(0o755)
    (folder / "skips").write_text(skips or "")
    done = subprocess.run([sys.executable, run_tests.__file__, "--root=.", "--host=program",
                           *([] if skips is None else ["--skips=skips"])],
                          cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout.splitlines()[-1]


def test_a_skip_passes_if_it_is_listed_or_there_is_no_list() -> None:
    for skips in (None, "# a comment\nprogram: second # SKIP no second CPU\n"):
        assert totals(ONE_SKIP, skips=skips) == (0, "1 passed, 0 failed, 1 skipped")


def test_any_other_skip_fails() -> None:
    for skips in ("", "program: second # SKIP another reason\n",
                  "other: second # SKIP no second CPU\n"):
        assert totals(ONE_SKIP, skips=skips) == (1, "1 passed, 1 failed, 0 skipped")
    assert totals("1..0 # SKIP no module", 4, skips="") == (1, "0 passed, 1 failed, 0 skipped")


def test_a_program_that_stops_early_fails_whatever_its_status() -> None:
    for status in (0, 1, 4):
        assert totals("1..2\nok 1 first", status) == (1, "1 passed, 1 failed, 0 skipped")


def test_the_status_of_a_skip_needs_a_skipped_test() -> None:
    assert totals("1..1\nok 1 first", 4) == (1, "1 passed, 1 failed, 0 skipped")
    assert totals("1..0 # SKIP no module", 4) == (0, "0 passed, 0 failed, 1 skipped")


def lacking(options: str, files: dict[str, str]) -> list[str]:
    tree = guest.scratch()
    config = "".join(f"\nCONFIG_{option}=y\n" for option in options.split())
    for name, text in {".config": config, **files}.items():
        Path(tree, name).parent.mkdir(parents=True, exist_ok=True)
        Path(tree, name).write_text(text)
    with mock.patch.dict(os.environ, KERNEL=str(tree)):
        return kernel.lacking()


def test_a_patched_kernel_is_excused_nothing() -> None:
    stock = {"kernel/events/core.c": ""}
    patches = Path("kernel-patches")
    patched = {
        **stock,
        "arch/arm/include/asm/perf_event.h": (patches / "01-caller-regs/edits.toml").read_text(),
        "arch/arm/kernel/perf_read_user.c":
            (patches / "14-aged-pages/perf_read_user.c").read_text(),
    }
    assert lacking("ARM_UNWIND", stock) == ["caller-regs", "aged-pages", "abort-free-copy"]
    assert lacking("FRAME_POINTER", stock) == ["aged-pages", "abort-free-copy"]
    assert lacking("ARM_UNWIND", patched) == []
    assert lacking("ARM_UNWIND CPU_CACHE_VIVT", patched) == ["aged-pages"]


def test_a_kernel_without_its_source_is_excused_nothing() -> None:
    assert lacking("ARM_UNWIND", {}) == []


tap.main()
