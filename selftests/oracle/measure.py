#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Checks every instruction of every program, and prints the tables of docs/unwinding.md."""

import sys

import oracle
import stock


def row(name: str, score: oracle.Score) -> None:
    print(score.row(name), flush=True)


def own_programs(title: str, names: list[str], whole: float) -> bool:
    scores = [oracle.run_program(name) for name in names]
    row(f"{title}, {len(names)} builds", oracle.total(scores))
    row("the worst of them", min(scores, key=lambda score: score.percent("whole")))
    return all(score.meets(whole, 0.01) for score in scores)


def main() -> int:
    print(oracle.TABLE_HEAD)
    met = own_programs("C test program", [n for n in oracle.programs() if "++" not in n], 99.9)
    met &= own_programs("C++ throwing", [n for n in oracle.programs() if "++" in n], 99.6)
    scores = {}
    for name in stock.commands(1):
        scores[name] = oracle.run_stock(name, 1)
        row(name + (" (held out)" if name in stock.HELD_OUT else ""), scores[name])
        met &= scores[name].meets(99, 0.1)

    print("\n| dump | instructions whose stack fits, mean | in the worst program |\n|--:|--:|--:|")
    for size in (4096, 8192, 16384, 32768, 65536):
        fits = [100 * sum(n for depth, n in score.depths.items() if depth <= size) / score.checked
                for score in scores.values()]
        print(f"| {size // 1024} KiB | {sum(fits) / len(fits):.2f}% | {min(fits):.2f}% |")

    print("\nWhere stacks ended or went wrong:")
    for name, score in scores.items():
        print(f"{name}: {score}")
    return not met


sys.exit(main())
