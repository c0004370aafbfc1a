#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The unwinder against a shadow call stack. "make oracle" is the full run."""

import re

import oracle
import tap


def check(name, score, whole, wrong):
    print("# " + f"{name}: {score}".replace("\n", "\n# "), flush=True)
    assert score.checked > 100_000 and score.meets(whole, wrong), name
    # Only these leave frames without returning. Soft-float arithmetic does so from a local label.
    assert re.match(r".*\+\+|go|armv5", name) or not score.counts["unwound"], name


def check_runtimes(prefix, whole=None, **options):
    names = [name for name in oracle.runtimes() if name.startswith(prefix)]
    assert names
    for name in names:
        check(name, oracle.run_runtime(name, **options), whole or oracle.least_whole(name), 0.01)


def test_every_instruction_of_the_c_programs():
    for name in oracle.programs():
        if "++" not in name:
            check(name, oracle.run_program(name), 99.9, 0.01)


def test_every_instruction_with_the_cpsr_known():
    for name in ("gcc-O2-thumb-bare", "clang-O2-arm-bare"):
        check(name, oracle.run_program(name, cpsr=1), 99.9, 0.01)


def test_exceptions_in_flight():
    """The rest is cut in libstdc++'s __cxa_end_cleanup, which destroys its return address."""
    for name in oracle.programs():
        if "++" in name:
            check(name, oracle.run_program(name, memo=0), 99.6, 0.001)


def test_a_stale_lr_is_no_caller():
    for name in ("stale-start-in-assembly", "stale-start-in-c"):
        score = oracle.run_runtime(name)
        check(name, score, 99.99, 0)
        assert not [function for _, function in score.faults if function.startswith("loader")]


def test_the_stack_tells_which_caller_a_lost_return_address_had():
    check_runtimes("lost-return", 99.99)


def test_musl():
    check_runtimes("musl")


def test_armv5_and_thumb_1():
    check_runtimes("armv5")


def test_veneers_and_several_code_segments():
    check_runtimes("clang")
    check_runtimes("gcc")


def test_coroutines_raw_clone_and_wild_calls():
    check_runtimes("coroutines")


def test_go():
    check_runtimes("go")


def test_assembly_with_conventions_of_its_own():
    check_runtimes("openssl", period=20)
    for name in ("growing-frames", "aligned-frames"):
        check(name, oracle.run_runtime(name), 100, 0)


def test_a_seeded_sample_of_stock_programs():
    for name in ("sqlite3", "lua5.4", "pigz (threads)", "openssl"):
        check(name, oracle.run_stock(name, 1, period=50), 99, 0.1)


def test_short_dumps_are_completed_and_right():
    score = oracle.run_stock("lua5.4", 1, period=50, dump=1024)
    check("lua5.4", score, 10, 0.1)
    assert score.counts["borrowed"] > 1000


def test_the_modules_walk_gives_the_recorders_frames():
    options = {"cpsr": 1, "live": 1}
    scores = {name: oracle.run_stock(name, 1, period=50, **options)
              for name in ("sqlite3", "lua5.4", "pigz (threads)")}
    scores |= {name: oracle.run_program(name, period=3, **options)
               for name in ("gcc-O2-thumb-bare", "clang-O0-arm-bare-fp", "g++-O2-thumb")}
    scores |= {name: oracle.run_runtime(name, period=5, **options)
               for name in ("stale-start-in-assembly", "stale-start-in-c", "musl-O2-thumb-bare",
                            "coroutines-O2-thumb-bare", "armv5-O2-thumb-bare", "go-armv7")}
    for name, score in scores.items():
        compared, unaided = score.counts["compared"], score.counts["unaided"]
        print(f"# {name}: {compared} samples, {unaided} without the recorder", flush=True)
        assert not score.counts["different"] and unaided > 0.7 * compared > 0, name
        assert not score.counts["wrong"], f"{name}: {score}"
    assert oracle.total(scores.values()).counts["compared"] > 1_000_000


tap.main()
