#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""That make lint refuses each way of breaking the layers, planted in a copy of the tree."""

import os
import shutil
import subprocess
from pathlib import Path

import guest
import tap


def lint(name: str = "main.c", line: str = "") -> tuple[int, str]:
    root = guest.scratch() / "userland"
    shutil.copytree("userland", root)
    (root / name).parent.mkdir(exist_ok=True)
    with open(root / name, "a") as file:
        print(line, file=file)
    done = subprocess.run(["make", "lint-layers", f"LAYERED={root}"], capture_output=True,
                          text=True)
    return done.returncode, done.stderr


def assert_refused(name: str, line: str, words: str) -> None:
    status, said = lint(name, line)
    assert status and f"userland/{name}:" in said and words in said, (name, line, said)


def test_the_tree_passes() -> None:
    status, said = lint()
    assert status == 0, said


def test_it_is_part_of_make_lint() -> None:
    rules = subprocess.run(["make", "--print-data-base", "--question", "clean"],
                           capture_output=True, text=True).stdout
    assert any(line.startswith("lint: ") and "lint-layers" in line.split()
               for line in rules.splitlines())


def test_an_include_that_points_up() -> None:
    assert_refused("lib/elf/image.c", '#include "timeline/maps.h"', "above it")
    assert_refused("lib/heap/heap.c", '#include "lib/events/events.h"', "above it")
    assert_refused("timeline/waits.c", "# include <cmd/commands.h>", "above it")


def test_an_include_between_commands() -> None:
    for path in ("cmd/record/record.h", "../record/record.h"):
        assert_refused("cmd/check/check.c", f'#include "{path}"', "beside it")


def test_an_include_between_parts_of_one_layer() -> None:
    assert_refused("timeline/waits.c", '#include "capture/source.h"', "beside it")


def test_perf_outside_its_source() -> None:
    assert_refused("cmd/record/record.c", '#include "capture/perf/rings.h"', "is private")
    assert_refused("cmd/record/record.c", '#include "capture/perf/self.h"', "is private")
    assert_refused("sampler/session.c", "struct perf_event_attr attr;", "may know perf's")


def test_a_new_folder_needs_a_layer() -> None:
    assert_refused("util/util.c", "", "in no layer")


def test_the_library_stays_under_the_mit_licence() -> None:
    assert_refused("sampler/session.c", '#include "lib/heap/heap.h"', "MIT licence")
    sources = f"{os.environ['SAMPLER_SRCS']} {os.environ['SAMPLER_SHARED_SRCS']}".split()
    assert "userland/lib/elf/image.c" in sources
    assert [name for name in sources if "MIT" not in Path(name).read_text().split("\n")[0]] == []


tap.main()
