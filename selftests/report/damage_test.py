#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Bad recordings, bad options and failing outputs. make fuzz-report mutates for longer."""

import gzip
import json
import os
import random
import resource
import struct
from pathlib import Path

import tap
from fuzzing import RUNS, SEED, mutate, survive
from programs import library
from recording import MS, Recording, record
from scenes import FORMATS, folded, freeze, hostile, memory, parse_folded, run, save, scratch


def test_what_is_no_recording_is_refused_by_name():
    good = freeze().bytes()
    for content, why in [
            (b"", "empty"), (b"hello\n", "not a recording"), (gzip.compress(good), "compressed"),
            (good[:60], "cut short"), (good[:200], "cut short"),
            (b"2ELIFREP" + good[8:], "not recorded by armstack"),
            (good[:128] + struct.pack("<Q", 0x107) + good[136:], "not recorded by armstack"),
            (Recording(version=3).bytes(), "format is version 3")]:
        assert why in run(content, status=1).stderr, why
    assert "No such file" in run(scratch() / "absent", status=1).stderr
    assert "Is a directory" in run(scratch(), status=1).stderr
    assert "not a recording" in run("/dev/zero", status=1).stderr


def test_killed_recorder_leaves_its_open_waits():
    scene = Recording()
    for pid, name in [(1, "stuck"), (2, "freed")]:
        scene.comm(pid, name)
        scene.wait(pid, 100, 1100, ["main"], "lock", still_open=True)
    scene.wait(2, 100, 1500, ["main"], "lock")
    scene.progress(3000)
    scene.cpu(2, 3400, ["main"])
    done = run(scene.bytes(finished=False), "--format", "folded")
    assert parse_folded(done.stdout) == {"stuck;main;[lock]": 2900 * MS,
                                         "freed;main;[lock]": 1400 * MS, "freed;main": MS}
    assert "unfinished: it is complete up to 3.000 s" in done.stderr


def test_killed_program_is_read_to_its_last_sample():
    scene = Recording()
    scene.cpu(1, 3400, ["main"])
    assert "unfinished: it ends at 3.400 s" in run(scene.bytes(finished=False)).stderr


def test_cut_file_is_read_as_far_as_it_goes():
    for stream in (False, True):
        whole, last = freeze().bytes(stream=stream), 0
        for size in range(500, len(whole), 397):
            done = run(whole[:size], "--format", "folded")
            total = sum(parse_folded(done.stdout).values())
            assert total >= last and "unfinished" in done.stderr
            last = total
        assert last > 50 * MS


def test_zeros_after_a_power_cut():
    done = run(freeze().bytes(finished=False) + bytes(4096), "--format", "folded")
    assert parse_folded(done.stdout) == folded(freeze()) and "last 4096 bytes" in done.stderr


def test_malformed_record_is_counted_and_unknown_one_skipped():
    scene = freeze()
    scene.records.insert(9, record(200, bytes(16)))
    scene.own(0x6173ffff, bytes(8))
    assert "damaged" not in run(scene).stderr
    scene.records.insert(9, record(9, struct.pack("<Q", 1)))
    done = run(scene, "--format", "folded")
    assert parse_folded(done.stdout) == folded(freeze()) and "1 malformed" in done.stderr


def test_recording_with_no_samples():
    for name in FORMATS:
        run(Recording(), "--format", name)


def test_bad_options_name_their_cause():
    path = save(memory())
    for options, status, why in [
            (["--format", "svg"], 2, "not 'svg'"), (["--bogus"], 2, "'--bogus' is not an option"),
            (["-e"], 2, "-e needs a value"), (["x.data"], 2, "with -i"),
            (["--time", "1"], 2, "FROM,TO"), (["--time", "2,1"], 2, "must end after"),
            (["--time", "9,"], 1, "lasts 0.005 s"), (["--top", "0"], 2, "--top"),
            (["-e", "cycles"], 1, "it has armstack:cow, "), (["-p", "8"], 1, "nothing in"),
            (["--symfs", "/nowhere"], 1, "/nowhere"),
            (["-e", "cow", "--split", "size"], 1, "its fields are address, anon, remote")]:
        assert why in run(path, *options, status=status).stderr, options
    assert b"Examples:" in run(path, "--help").stdout


def test_failed_report_destroys_nothing():
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    path, output = save(freeze()), save(b"precious", "report")
    run(b"junk", "-o", output, status=1)
    run(path, "-o", output, "-t", "nobody", status=1)
    for name in FORMATS:
        assert "cannot write" in run(path, "-o", output, "--format", name, status=1,
                                     preexec_fn=no_room).stderr
    assert output.read_bytes() == b"precious" and os.listdir(output.parent) == ["report"]

    link = path.with_name("link")
    link.symlink_to(path)
    assert "the recording itself" in run(path, "-o", link, status=1).stderr
    with open(path, "ab") as same:
        run(path, stdout=same, status=1)
    assert path.read_bytes() == freeze().bytes()


def test_output_name_gives_the_format():
    for name, begins in [("r.HTML", b"<!DOCTYPE"), ("r.json", b"{"), ("r.pb.gz", b"\x1f\x8b"),
                         ("r.folded", b"store;"), ("r", b"Recording")]:
        output = save(b"old", name)
        run(freeze(), "-o", output)
        assert output.read_bytes().startswith(begins), name


def test_mutated_recordings():
    rng, path = random.Random(SEED), save(b"")
    seeds = [scene().bytes(stream=stream) for scene in (freeze, memory, hostile)
             for stream in (False, True)]
    seeds += [freeze().bytes(checksum_every=7)]
    seeds += [freeze().compress(7).bytes(), memory().compress(3).bytes(stream=True)]
    seeds += [Path(__file__).with_name(f"version-{number}.data").read_bytes() for number in (1, 2)]
    for _ in range(RUNS):
        data, name = rng.choice(seeds), rng.choice(FORMATS)
        data = mutate(rng, data, [(0, len(data))])
        path.write_bytes(data)
        done = survive(data, path, "--format", name)
        if name != "pprof" and not done.returncode:
            output = done.stdout.decode()
            assert name != "firefox" or "threads" in json.loads(output)


def test_mutated_elf_files():
    rng, built, target = random.Random(SEED), library(), save(b"", "libt.so")
    stripped = built.copy(scratch() / "s", "--strip-all", f"--add-gnu-debuglink={built.path}")
    scene = built.sampled(*[name for name in built.symbols if built.symbols[name]])
    path = save(scene)
    for _ in range(RUNS // 2):
        data = rng.choice([built.path, stripped]).read_bytes()
        data = mutate(rng, data, [(0, 300), (0, 1500), (len(data) - 2000, len(data))])
        target.write_bytes(data)
        assert survive(data, path, "--symfs", target.parent).returncode == 0


tap.main()
