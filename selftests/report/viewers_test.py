#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The pprof and Firefox Profiler files, as those projects' own tools read them."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import tap
from inlining import inlining, through_inlined_code
from recording import MS
from scenes import HOSTILE, folded, freeze, hostile, memory, run, scratch

PROFILER = Path(os.environ["CACHE"]) / "profiler-cli/node_modules/.bin"


def export(scene, name, *options):
    path = scratch() / name
    run(scene, "-o", path, *options)
    return path


def pprof(scene, *options, report=()):
    if not shutil.which("go"):
        raise tap.Skip("no go: run make report-readers")
    path = export(scene, "p.pb.gz", *report)
    return subprocess.check_output(["go", "tool", "pprof", *options, path], text=True, timeout=120,
                                   env={**os.environ, "HOME": str(scratch())})


def pprof_folded(scene, sample_type):
    stacks = Counter()
    traces = pprof(scene, "-traces", "-unit=ns", f"-sample_index={sample_type}")
    for trace in re.split(r"-+\+-+\n", traces)[1:-1]:
        thread = re.search(r"thread:  (.*)", trace)[1]
        weight, frames = re.search(r"^ *(\d+)\w*   (.*)", trace, re.M | re.S).groups()
        stacks[";".join([thread, *map(str.strip, frames.splitlines()[::-1])])] += int(weight)
    return dict(+stacks)


def test_pprof_has_the_folded_stacks_and_weights():
    for event in ("context-switches", "cpu-clock"):
        assert pprof_folded(freeze(), event) == folded(freeze(), "-e", event)
    assert pprof_folded(memory(), "fault-time") == folded(memory(), "-e", "faults",
                                                          "--weight", "time")
    assert "armstack:cow/pages" in pprof(memory(), "-raw")


def test_pprof_keeps_hostile_names():
    assert set(pprof_folded(hostile(), "context-switches")) == {
        f"{name};{name};[lock]" for name in HOSTILE.values()}


def with_source():
    return ["--symfs", inlining().path.parent, "--inline", "--lines"]


def test_pprof_has_lines_and_inlined_functions():
    traces = pprof(through_inlined_code(inlining()), "-traces", "-lines", report=with_source())
    assert re.findall(r"(\w+) \S*/source.c:(\d+)(.*)", traces) == [
        ("work", "4", ""), ("inner", "7", " (inline)"), ("step", "11", " (inline)"),
        ("outer", "15", "")]


@contextlib.contextmanager
def firefox_profiler(scene, *options):
    if not (PROFILER / "profiler-cli").exists():
        raise tap.Skip("no profiler-cli: run make report-readers")
    settings = {**os.environ, "PATH": f"{PROFILER}:{os.environ['PATH']}",
                "PROFILER_CLI_SESSION_DIR": str(scratch()), "PROFILER_CLI_NO_SYMBOLICATE": "1"}

    def call(*words):
        return subprocess.run(["profiler-cli", *words, "--session", "test"], env=settings,
                              timeout=120, capture_output=True, text=True)

    def ask(*words):
        done = call(*words)
        assert not done.returncode, done.stderr
        return json.loads(done.stdout) if "--json" in words else None

    loaded = call("load", export(scene, "p.json", *options))
    try:
        # It waits half a second for its daemon, which a busy machine takes longer to start.
        assert not loaded.returncode or "did not become ready" in loaded.stderr, loaded.stderr
        deadline = time.monotonic() + 60
        while call("thread", "list").returncode and time.monotonic() < deadline:
            time.sleep(0.2)
        yield ask
    finally:
        call("stop")


def function_totals(ask, name):
    [handle] = [thread["threadHandle"] for thread in ask("thread", "list", "--json")["threads"]
                if thread["name"] == name]
    ask("thread", "select", handle)
    return {function["name"]: round(function["totalSamples"], 6)
            for function in ask("thread", "functions", "--json")["functions"]}


def test_firefox_profiler_keeps_waits_and_markers():
    with firefox_profiler(freeze()) as ask:
        assert function_totals(ask, "ui") == {
            "main": 400, "load": 300, "schedule": 300, "[lock]": 290, "[runnable]": 10,
            "draw": 51, "idle": 50, "[poll]": 50, "[incomplete]": 1}
        markers = ask("thread", "markers", "--json")["byType"]
        assert {marker["markerName"] for marker in markers} == {"frame 7", "vsync", "lock", "poll"}


def test_firefox_profiler_has_a_track_for_each_other_event():
    with firefox_profiler(memory()) as ask:
        assert function_totals(ask, "app: armstack:cow") == {"main": 10, "poke": 9, "trace": 1}
        assert function_totals(ask, "app: fault-time")["[major]"] == 40


def test_firefox_profiler_shows_lines_and_inlined_functions():
    with firefox_profiler(through_inlined_code(inlining()), *with_source()) as ask:
        assert function_totals(ask, "app") == {"outer source.c:15": 1, "step source.c:11": 1,
                                               "inner source.c:7": 1, "work source.c:4": 1}


def test_firefox_file_keeps_hostile_names_and_weights():
    threads = json.loads(export(hostile(), "p.json").read_text())["threads"]
    assert [thread["name"] for thread in threads] == list(HOSTILE.values())
    for thread in threads:
        assert thread["name"] in thread["stringArray"]
        assert sum(thread["samples"]["weight"]) * MS == 10 * MS


tap.main()
