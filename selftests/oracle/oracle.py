# SPDX-License-Identifier: GPL-2.0
"""Runs a program under the oracle plugin."""

import functools
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import firmware
import stock

BUILD = Path(os.environ["B"]) / "oracle"
RUNTIMES_ROOT = Path(os.environ["CACHE"]) / "armhf/runtimes"
TIMEOUT = int(os.environ.get("TIMEOUT") or 600)
TABLE_HEAD = ("| program | instructions | addresses | whole and right | a wrong frame |\n"
              "|---|--:|--:|--:|--:|")
WHOLE, WRONG = 99.9, 0.01
# These programs do little but switch stacks, and a switch makes calls with its return address on
# no stack. Go switches whenever the oracle has slowed a goroutine by 10 ms, so its share varies.
WHOLE_WHILE_SWITCHING = {"coroutines": 99.5, "go": 99.0}


class Unfinished(Exception):
    pass


@functools.cache
def functions_in(path: str) -> list[tuple[int, int, str]]:
    rows = (line.split() for line in firmware.readelf("-sC", Path(path)).splitlines())
    return [(int(row[1], 16) & ~1, int(row[2], 0), " ".join(row[7:]).partition("@")[0])
            for row in rows if len(row) > 7 and row[3] in ("FUNC", "IFUNC") and row[6] != "UND"]


def function_at(path: str, address: int, called: int) -> str:
    """Without a symbol, it is named by the nearest address below that was seen to be called."""
    names = (name for start, size, name in functions_in(path)
             if start <= address < start + size or (not size and start == called))
    return f"{Path(path).name} {next(names, hex(called))}"


@dataclass
class Score:
    counts: Counter[str] = field(default_factory=Counter)
    depths: Counter[int] = field(default_factory=Counter)
    faults: Counter[tuple[str, str]] = field(default_factory=Counter)  # reason, function
    example: dict[tuple[str, str], str] = field(default_factory=dict)  # an address of each

    def add(self, other: "Score") -> None:
        self.counts += other.counts
        self.depths += other.depths
        self.faults += other.faults
        self.example |= other.example

    @property
    def checked(self) -> int:
        return self.counts["whole"] + self.counts["incomplete"] + self.counts["wrong"]

    def percent(self, name: str) -> float:
        return 100 * self.counts[name] / self.checked

    def meets(self, whole: float, wrong: float) -> bool:
        return self.percent("whole") >= whole and self.percent("wrong") <= wrong

    def row(self, name: str) -> str:
        return (f"| {name} | {self.checked:,} | {self.counts['addresses']:,} | "
                f"{self.percent('whole'):.4f}% | {self.percent('wrong'):.4f}% |")

    def __str__(self) -> str:
        faults = "".join(f"\n    {count} {' '.join(fault)}, as at {self.example[fault]}"
                         for fault, count in self.faults.most_common(8))
        return (f"{self.checked} instructions, {self.percent('whole'):.4f}% whole, "
                f"{self.percent('wrong'):.4f}% wrong{faults}")


def total(scores: Iterable[Score]) -> Score:
    result = Score()
    for score in scores:
        result.add(score)
    return result


def parse(text: str) -> Score:
    score = Score()
    worst: Counter[tuple[str, str]] = Counter()
    for line in text.splitlines():
        kind, key, value = line.split(" ", 2)
        if kind == "count":
            score.counts[key] = int(value)
        elif kind == "depth":
            score.depths[int(key)] = int(value)
        else:
            reason, address, called, path = value.split(" ", 3)
            fault = reason, function_at(path, int(address, 16), int(called, 16))
            score.faults[fault] += int(key)
            if int(key) > worst[fault]:
                worst[fault], score.example[fault] = int(key), f"0x{address}"
    return score


def run(command: list[str], root: Path, folder: Path, cpu: str = "cortex-a9",
        environment: dict[str, str] | None = None, statuses: tuple[int, ...] = (0,),
        **options: int) -> Score:
    """Raises Unfinished unless the program runs to its end."""
    settings = {"PYTHONHOME": f"{root}/usr", "PYTHONHASHSEED": "1", "PERL_HASH_SEED": "1",
                **(environment or {})}
    with tempfile.NamedTemporaryFile("r", errors="replace") as out:
        plugin = [str(BUILD / "oracle.so"), f"out={out.name}",
                  *(f"{name}={value}" for name, value in options.items())]
        qemu = ["qemu-arm", "-cpu", cpu, "-L", str(root), "-seed", "1", "-singlestep",
                "-plugin", ",".join(plugin),
                *(word for item in settings.items() for word in ("-E", "=".join(item)))]
        try:
            done = subprocess.run([*qemu, *command], cwd=folder, timeout=TIMEOUT,
                                  env={"PATH": os.environ["PATH"]}, text=True, errors="replace",
                                  stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                  stderr=None if "show" in options else subprocess.PIPE)
        except subprocess.TimeoutExpired:
            raise Unfinished(f"it was still running after TIMEOUT={TIMEOUT} seconds") from None
        if done.returncode not in statuses:
            raise Unfinished(f"it exited with {done.returncode}: {(done.stderr or '')[-200:]!r}")
        return parse(out.read())


def run_stock(name: str, scale: int, **options: int) -> Score:
    program, *arguments = (stock.commands(scale) | stock.ASSEMBLY)[name]
    with tempfile.TemporaryDirectory() as folder:
        stock.write_inputs(Path(folder), scale)
        return run([str(stock.ROOT / program), *arguments], stock.ROOT, Path(folder), **options)


def programs() -> list[str]:
    return sorted(path.name for path in (BUILD / "programs").iterdir())


def run_program(name: str, **options: int) -> Score:
    return run([str(BUILD / "programs" / name)], stock.ROOT, BUILD, **options)


def runtimes() -> list[str]:
    return [*sorted(path.name for path in (BUILD / "runtimes").iterdir()), *stock.ASSEMBLY]


def least_whole(name: str) -> float:
    return WHOLE_WHILE_SWITCHING.get(name.partition("-")[0], WHOLE)


def run_runtime(name: str, **options: int) -> Score:
    if name in stock.ASSEMBLY:
        return run_stock(name, 1, **options)
    return run([str(BUILD / "runtimes" / name)], RUNTIMES_ROOT, BUILD, **options)
