#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Debian's Node and LuaJIT, each running a known chain."""

import shutil
from pathlib import Path

import guest
import recordings
import tap

ROOT = guest.BUILD / "jit/root"
NODE = "node --always-sparkplug --no-turbo-inlining"


@recordings.once
def boot():
    if guest.BOARD == "armv5":
        raise tap.Skip("V8 and Debian's LuaJIT need ARMv7")
    for name in ("chain.js", "chain.lua"):
        shutil.copy(Path(__file__).parent / name, ROOT)
    return recordings.run(f"""
        record lua -F 4000 -- luajit /chain.lua 400
        record map -F 4000 -- {NODE} --perf-basic-prof /chain.js 600
        record dump -F 2000 -- {NODE} --perf-prof /chain.js 400
        rm -f /tmp/perf-*.map jit-*.dump *.log
        """ + recordings.for_perf(f"""
        preload own-lua luajit /chain.lua 400
        preload own-map {NODE} --perf-basic-prof /chain.js 600
        mv /tmp/perf-*.map .
        """), overlay=ROOT)


def stacks(name, event="cpu-clock"):
    recordings.succeeded(boot(), name)
    return recordings.parse_folded(recordings.report(boot(), name, "--symfs", ROOT, "--format",
                                                     "folded", "-e", event))


def share(stacks, test):
    weights = [weight for stack, weight in stacks if test(stack)]
    return sum(weights) / sum(weight for _, weight in stacks)


def is_whole(stack):
    return "[incomplete]" not in stack


def script_functions(stack):
    """V8 names them as in "LazyCompile:*leaf /chain.js:5"."""
    return [frame.split()[0].partition(":")[2].lstrip("*~^") for frame in stack
            if "/chain.js" in frame]


def assert_chain(name):
    everything = stacks(name)
    print(f"# {share(everything, is_whole):.2%} whole")
    assert share(everything, is_whole) >= 0.95
    script = [(stack, weight) for stack, weight in everything if "leaf" in script_functions(stack)]
    assert sum(weight for _, weight in script) > 100 * recordings.MS
    exact = share(script, lambda stack: script_functions(stack) == ["", "top", "middle", "leaf"]
                  and "node::Start" in stack)
    print(f"# {exact:.2%} of the samples in leaf have the exact chain")
    assert exact >= 0.99, script


def assert_traces(name):
    everything = stacks(name)
    print(f"# {share(everything, is_whole):.2%} whole")
    assert share(everything, is_whole) >= 0.95
    traces = [(stack, weight) for stack, weight in everything if "[anon]" in stack]
    assert share(everything, lambda stack: "[anon]" in stack) > 0.5
    assert share(traces, lambda stack: stack[stack.index("[anon]") - 1] == "lua_pcall") >= 0.99
    assert share(traces, lambda stack: any("sin" in frame for frame in stack)) > 0.1


def test_luajit_stacks_go_through_its_traces():
    assert_traces("lua")


@recordings.perf_only
def test_the_library_walks_through_both():
    assert_traces("own-lua")
    assert_chain("own-map")


def test_node_has_the_names_of_a_map_file_that_is_gone():
    assert_chain("map")


def test_node_has_the_names_of_a_jitdump_file_that_is_gone():
    assert_chain("dump")


def test_a_wait_in_node_has_the_script_function():
    waits = [(stack, weight) for stack, weight in stacks("map", "context-switches")
             if any("FutexEmulation" in frame for frame in stack)]
    assert share(waits, lambda stack: is_whole(stack)
                 and script_functions(stack) == ["", "top"]) >= 0.95, waits


tap.main()
