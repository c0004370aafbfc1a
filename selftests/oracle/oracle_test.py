#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The unwinder against a shadow call stack. "make oracle" is the full run."""

import oracle
import tap


def check(name, score, whole, wrong):
    print("# " + f"{name}: {score}".replace("\n", "\n# "), flush=True)
    assert score.checked > 100_000 and score.meets(whole, wrong), name


def test_every_instruction_of_the_c_programs():
    for name in oracle.programs():
        if "++" not in name:
            check(name, oracle.run_program(name), 99.9, 0.01)


def test_every_instruction_with_the_cpsr_known():
    for name in ("gcc-O2-thumb-bare", "clang-O2-arm-bare"):
        check(name, oracle.run_program(name, cpsr=1), 99.9, 0.01)


def test_exceptions_give_no_wrong_frames():
    """While one is being thrown, libgcc overwrites the only copy of a return address."""
    for name in oracle.programs():
        if "++" in name:
            check(name, oracle.run_program(name), 90, 0.01)


def test_a_seeded_sample_of_stock_programs():
    for name in ("sqlite3", "lua5.4", "pigz (threads)", "openssl"):
        check(name, oracle.run_stock(name, 1, period=50), 99, 0.1)


def test_short_dumps_are_completed_and_right():
    score = oracle.run_stock("lua5.4", 1, period=50, dump=1024)
    check("lua5.4", score, 10, 0.1)
    assert score.counts["borrowed"] > 1000


tap.main()
