# SPDX-License-Identifier: GPL-2.0
"""Source trees for the tests, and ways to run the tool on them and compare them."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
DEBIAN = Path(os.environ["LINUX_SRC"])
CORE = "kernel/events/core.c"
HEADER = "include/linux/perf_event.h"

_scratch = tempfile.TemporaryDirectory(prefix="armstack-series-")


def scratch():
    return Path(tempfile.mkdtemp(dir=_scratch.name))


def unpack(name, root):
    """A .tree file is a list of files, each under a line "=== path"."""
    text = (Path(__file__).parent / f"{name}.tree").read_text()
    for section in text.split("\n=== ")[1:]:
        path, _, content = section.partition("\n")
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content.rstrip("\n") + "\n")


def old(where="linux"):
    """The shape of the oldest trees: one header, one core file, no user registers."""
    root = scratch() / where
    unpack("old", root)
    return root


def middle():
    """The shape of trees whose core can dump the stack, but not on ARM."""
    root = old()
    unpack("middle", root)
    return root


def debian():
    """What the tool reads of Debian's source."""
    root = scratch() / "linux"
    for pattern in ("Makefile", "init/Kconfig", "kernel/events/*", "kernel/Kconfig.preempt",
                    "include/**/linux/perf_event.h",
                    "arch/arm/Kconfig", "arch/arm/kernel/Makefile", "arch/arm/kernel/perf_*",
                    "arch/arm/include/**/*.h", "arch/arm/kernel/unwind.c",
                    "kernel/cpu.c", "drivers/perf/arm_pmu.c"):
        for source in DEBIAN.glob(pattern):
            target = root / source.relative_to(DEBIAN)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    return root


def edit(root, path, old_text, new_text):
    content = (root / path).read_bytes()
    assert old_text.encode() in content, f"{old_text} is not in {path}"
    (root / path).write_bytes(content.replace(old_text.encode(), new_text.encode("latin-1"), 1))


def snapshot(root, hidden=True):
    return {str(path.relative_to(root)): (path.read_bytes(), path.stat().st_mode)
            for path in root.rglob("*") if path.is_file() and ".git" not in path.parts and
            (hidden or not path.name.startswith("."))}


def make(goal, root, succeeds=True, **variables):
    environment = {name: os.environ[name] for name in ("PATH", "B", "CACHE")}
    done = subprocess.run(["make", "-C", PROJECT, goal, f"KDIR={root}",
                           *(f"{name}={value}" for name, value in variables.items())],
                          env={**environment, "NO_INSTALL": "1"}, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def refused(root, *words, goal="apply", **variables):
    """The goal fails, says each of the words, and changes nothing."""
    before = snapshot(root)
    said = make(goal, root, succeeds=False, **variables)
    assert all(word in said for word in words), said
    assert snapshot(root) == before


def git(root, *arguments):
    settings = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", "-C", root, "-c", "user.name=t", "-c", "user.email=t@t.invalid",
                           *arguments], env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def commit_all(root):
    git(root, "init")
    git(root, "add", "-A")
    git(root, "commit", "-m", "Start")
