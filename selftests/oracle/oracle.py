# SPDX-License-Identifier: GPL-2.0
"""Runs a program under the oracle plugin."""

import os
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import stock

BUILD = Path(os.environ["B"]) / "oracle"


@dataclass
class Score:
    counts: Counter[str] = field(default_factory=Counter)
    depths: Counter[int] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Score") -> None:
        self.counts += other.counts
        self.depths += other.depths
        self.faults += other.faults

    @property
    def checked(self) -> int:
        return self.counts["whole"] + self.counts["incomplete"] + self.counts["wrong"]

    def percent(self, name: str) -> float:
        return 100 * self.counts[name] / self.checked

    def meets(self, whole: float, wrong: float) -> bool:
        return self.percent("whole") >= whole and self.percent("wrong") <= wrong

    def __str__(self) -> str:
        faults = "".join(f"\n    {count} {where}" for where, count in self.faults.most_common(8))
        return (f"{self.checked} instructions, {self.percent('whole'):.4f}% whole, "
                f"{self.percent('wrong'):.4f}% wrong{faults}")


def parse(text: str) -> Score:
    score = Score()
    for line in text.splitlines():
        kind, key, value = line.split(" ", 2)
        if kind == "count":
            score.counts[key] = int(value)
        elif kind == "depth":
            score.depths[int(key)] = int(value)
        else:
            reason, address, path = value.split(" ", 2)
            score.faults[f"{reason} {Path(path).name} {address}"] += int(key)
    return score


def run(command: list[str], root: Path, folder: Path, **options: int) -> Score:
    with tempfile.NamedTemporaryFile("r") as out:
        plugin = [str(BUILD / "oracle.so"), f"out={out.name}",
                  *(f"{name}={value}" for name, value in options.items())]
        subprocess.run(["qemu-arm", "-cpu", "cortex-a9", "-L", root, "-seed", "1", "-singlestep",
                        "-plugin", ",".join(plugin), *command],
                       cwd=folder, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                       env={"PATH": os.environ["PATH"], "PYTHONHOME": f"{root}/usr",
                            "PYTHONHASHSEED": "1", "PERL_HASH_SEED": "1"})
        return parse(out.read())


def run_stock(name: str, scale: int, **options: int) -> Score:
    program, *arguments = stock.commands(scale)[name]
    with tempfile.TemporaryDirectory() as folder:
        stock.write_inputs(Path(folder), scale)
        return run([str(stock.ROOT / program), *arguments], stock.ROOT, Path(folder), **options)


def programs() -> list[str]:
    return sorted(path.name for path in (BUILD / "programs").iterdir())


def run_program(name: str, **options: int) -> Score:
    return run([str(BUILD / "programs" / name)], stock.ROOT, BUILD, **options)
