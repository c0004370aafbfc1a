# SPDX-License-Identifier: GPL-2.0
"""Boot the guest from a test on the host."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import kernel
import tap

BOARD = os.environ.get("BOARD", "a9")
SOURCE = os.environ.get("SOURCE") or "perf"
BUILD = Path(os.environ["B"])
ROOT = Path(os.environ["GUEST"])
TESTS_ROOT = BUILD / "tests-root"

_scratch = tempfile.TemporaryDirectory(prefix="armstack-test-")


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    out: Path

    def text(self, name: str) -> str:
        """A file that the command left in /out."""
        return (self.out / name).read_text(errors="surrogateescape")


def scratch() -> Path:
    """A new, empty folder that lasts until the test program ends."""
    return Path(tempfile.mkdtemp(dir=_scratch.name))


def run(script: str, icount: bool = False, check: bool = True, overlay: Path = TESTS_ROOT,
        timeout: int = 600, bootargs: str = "", memory: int = 0) -> Result:
    out = scratch()
    settings = {"IN": str(overlay), "OUT": str(out), "ICOUNT": str(int(icount)),
                "TIMEOUT": str(timeout), "BOOTARGS": bootargs, "MEM": str(memory or "")}
    done = subprocess.run([os.environ["RUN_GUEST"], script], env={**os.environ, **settings},
                          capture_output=True, text=True, errors="replace")
    if check and done.returncode:
        raise RuntimeError(f"the guest exited with {done.returncode}\n{done.stdout}{done.stderr}")
    return Result(done.returncode, done.stdout, done.stderr, out)


def kernel_has(option: str) -> bool:
    return kernel.has_option(option)


def need_module() -> None:
    """Skip if the kernel's configuration rules the module out."""
    missing = ROOT / "armstack.ko.missing"
    if missing.exists():
        raise tap.Skip(missing.read_text().strip())


def need_tracepoints() -> None:
    """Skip unless perf can read the module's tracepoints."""
    need_module()
    for option in ("PERF_EVENTS", "EVENT_TRACING"):
        if not kernel_has(option):
            raise tap.Skip(f"the module's tracepoints need CONFIG_{option}")


def with_module(script: str, source: str = SOURCE, parameters: str = "") -> str:
    """The script, between insmod and rmmod. It records from that source, and fails if they do."""
    return f"""
        insmod /armstack.ko {parameters} || {{ dmesg | tail >&2; exit 1; }}
        export ARMSTACK_SOURCE={source}
        ({script}
        )
        status=$?
        rmmod armstack && exit $status
        """
