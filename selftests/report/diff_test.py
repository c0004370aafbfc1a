#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""armstack diff, on recordings whose every sample is known."""

import random

import tap
from recording import MS
from scenes import HOSTILE, freeze, hostile, memory, run, save, work

COSTS = {"parse": 3000, "draw;text": 2000, "draw;lines": 1500, "save": 500}


def diff(first, second, *options, status=0):
    done = run(first, save(second), *options, command=["diff"], status=status)
    done.stdout = done.stdout.decode()
    return done


def rows(done):
    return done.stdout.split("by function ==\n")[1].split("\n\n")[0].splitlines()[1:]


def test_largest_change_comes_first_and_noise_is_marked():
    done = diff(work(COSTS), work({**COSTS, "draw;text": 2400, "save": 510}, 3176))
    assert "Changed: cpu-clock." in done.stdout
    assert rows(done)[0].split()[-1] == "text" and "+400.0 ms" in rows(done)[0], done.stdout
    assert [row for row in rows(done) if "save" in row][0].endswith("(noise)")


def test_longer_recording_of_the_same_is_no_change():
    twice = work({name: 2 * cost for name, cost in COSTS.items()}, 6000)
    assert "No change is beyond noise" in diff(work(COSTS), twice).stdout
    assert "Changed" in diff(work(COSTS), twice, "--scale", "1").stdout


def test_chance_is_no_change():
    rng = random.Random(1)

    def drawn():
        names = rng.choices(list(COSTS), COSTS.values(), k=1000)
        return work({name: names.count(name) for name in COSTS})

    assert sum("No change" in diff(drawn(), drawn()).stdout for _ in range(20)) >= 19


def test_gate():
    slower = work({**COSTS, "parse": 3600}, 3257)
    assert "parse grew by more than 10%" in diff(work(COSTS), slower, "--fail-above", "10",
                                                 status=1).stderr
    diff(work(COSTS), slower, "--fail-above", "25")
    diff(slower, work(COSTS), "--fail-above", "10")
    assert "no samples" in diff(work(COSTS), work({}), "--fail-above", "10", status=1).stderr


def test_folded_has_both_weights():
    done = diff(work({"a": 10, "b": 5}), work({"a": 12, "c": 3}), "--format", "folded",
                "--scale", "1")
    assert sorted(done.stdout.splitlines()) == [
        f"app;main;a {10 * MS} {12 * MS}", f"app;main;b {5 * MS} 0", f"app;main;c 0 {3 * MS}"]


def test_recording_equals_itself_in_every_format():
    for scene in (freeze, memory, hostile):
        assert "No change is beyond noise" in diff(scene(), scene()).stdout
        for name in ("folded", "html"):
            assert "<img" not in diff(scene(), scene(), "--format", name).stdout or name == "folded"
    assert list(HOSTILE.values())[1] in diff(hostile(), hostile(), "--format", "folded").stdout


def test_mistakes():
    assert "no event in common" in diff(freeze(), memory(), status=1).stderr
    assert "two recordings, not 1" in run(freeze(), command=["diff"], status=2).stderr
    assert "percentage" in diff(freeze(), freeze(), "--fail-above", "x", status=2).stderr


tap.main()
