#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Java frames, from runtime.c in the place of Android's runtimes."""

import shutil

import guest
import recordings
import tap
from recordings import MS, module_only, perf_only

NOTICE = "interpreted Java methods have no frames"
DALVIK = ("main run_dalvik interpret Chain.main Chain.outer Chain.invoke reflect run_dalvik "
          "interpret Chain.inner Chain.leaf spin_and_nap").split()
ART = ("main run_art Chain.main run_art Chain.outer run_art Chain.inner run_art Chain.leaf "
       "spin_and_nap").split()
RECORDED = {"cpu-clock": 90 * MS, "context-switches": 395 * MS}
# The library leaves out the kernel's share of the time, which is much of a loop that reads a clock.
IN_USER_MODE = {"cpu-clock": 10 * MS}


@recordings.once
def boot():
    root = guest.scratch()
    for name in ("libdvm.so", "libart.so"):
        shutil.copy(guest.BUILD / "java/runtime", root / name)
    return recordings.run("""
        for scene in dalvik jit unknown dalvik-chaos; do record $scene -- /libdvm.so $scene; done
        for scene in art art-chaos; do record $scene -- /libart.so $scene; done
        """ + recordings.for_perf("""
        for scene in dalvik jit unknown dalvik-chaos; do preload own-$scene /libdvm.so $scene; done
        for scene in art art-chaos; do preload own-$scene /libart.so $scene; done
        """), overlay=root), root


def stacks(name, event):
    run, root = boot()
    recordings.succeeded(run, name)
    return recordings.parse_folded(
        recordings.report(run, name, "--symfs", root, "--format", "folded", "-e", event))


def assert_chain(name, expected, times=RECORDED):
    expected = [f"com.example.{frame}_[j]" if "." in frame else frame for frame in expected]
    for event, least in times.items():
        inside = [(stack, time) for stack, time in stacks(name, event) if "spin_and_nap" in stack]
        assert sum(time for _, time in inside) >= least, inside
        for stack, _ in inside:
            assert "[incomplete]" not in stack, stack
            assert stack[stack.index("main"):stack.index("spin_and_nap") + 1] == expected, stack


def native(chain):
    return [frame for frame in chain if "." not in frame]


@module_only
def test_dalviks_methods_lie_between_the_native_frames():
    assert_chain("dalvik", DALVIK)
    assert NOTICE not in recordings.messages(boot()[0], "dalvik")


@module_only
def test_a_trace_of_dalviks_jit_shows_as_its_method():
    assert_chain("jit", [frame for frame in DALVIK if frame != "interpret"])


@module_only
def test_arts_interpreted_methods_lie_between_the_native_frames():
    assert_chain("art", ART)


@module_only
def test_an_unknown_runtime_gives_native_frames_and_a_notice():
    assert_chain("unknown", native(DALVIK))
    assert f"{NOTICE}: this version of the runtime is not known" in recordings.report(
        boot()[0], "unknown")


@module_only
def test_mutated_threads_and_methods_cost_only_the_java_frames():
    for name in ("dalvik-chaos", "art-chaos"):
        inside = [stack for stack, _ in stacks(name, "context-switches") if "chaos" in stack]
        assert len(inside) > 3, inside
        assert all("main" in stack for stack in inside), inside


@perf_only
def test_perf_gives_native_frames_and_names_the_module():
    assert_chain("dalvik", native(DALVIK))
    assert_chain("jit", ["[anon]" if frame == "interpret" else frame for frame in native(DALVIK)])
    assert f"{NOTICE}: only armstack.ko can see them" in recordings.messages(boot()[0], "dalvik")


@perf_only
def test_the_library_has_the_same_frames():
    assert_chain("own-dalvik", DALVIK, IN_USER_MODE)
    assert_chain("own-jit", [frame for frame in DALVIK if frame != "interpret"], IN_USER_MODE)
    assert_chain("own-art", ART, IN_USER_MODE)
    assert NOTICE not in recordings.report(boot()[0], "own-dalvik")


@perf_only
def test_the_library_tells_of_an_unknown_runtime():
    assert_chain("own-unknown", native(DALVIK), IN_USER_MODE)
    assert NOTICE in recordings.report(boot()[0], "own-unknown")


@perf_only
def test_the_library_survives_mutated_threads_and_methods():
    for name in ("own-dalvik-chaos", "own-art-chaos"):
        inside = [stack for stack, _ in stacks(name, "cpu-clock") if "chaos" in stack]
        assert inside and all("main" in stack for stack in inside), inside


tap.main()
