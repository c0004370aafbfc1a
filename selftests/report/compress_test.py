#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""record -z, and the reading of compressed records."""

import functools
import random
import re
import shutil
import struct
import subprocess

import guest
import tap
from recording import MS, Recording, compressed, record
from scenes import FORMATS, folded, freeze, memory, parse_folded, run, save, scratch, text


@functools.cache
def boot():
    root = scratch()
    shutil.copy(guest.BUILD / "bench/bench/deep", root)
    shutil.copy(guest.BUILD / "armel/armstack", root / "armstack-armel")
    return guest.run("""
        cd /out
        armstack record -z -o file -d 1 /deep still 2>file.err
        /armstack-armel record -z -o - -d 0.3 /deep moving 2>stream.err >stream
        /armstack-armel report -i stream >stream.report
        armstack record -z -o faults -e page-faults /deep faults 2>faults.err
        armstack record -z -o idle -e cpu-clock -d 0.6 sleep 5 2>idle.err
        armstack record -z -o killed sh -c 'sleep 2; kill -9 $PPID' || [ $? = 137 ]
        """, icount=True, overlay=root)


def nr_recorded(name):
    return int(re.search(r"armstack: (\d+) samples in", boot().text(f"{name}.err"))[1])


def nr_read(name):
    report = text(boot().out / name)
    assert not re.search("damaged|unfinished", report)
    return sum(map(int, re.findall(r"(\d+) samples, \d+ cut", report)))


def perf_script(name):
    """Its samples, each as a list of lines."""
    with open(boot().out / name) as file:
        done = subprocess.run(["perf", "script", "-i", "-" if name == "stream" else file.name,
                               "--max-stack", "1000"], stdin=file, text=True, capture_output=True)
    assert not done.returncode and "compress" not in done.stderr, done.stderr
    return [sample.splitlines() for sample in done.stdout.split("\n\n") if sample.strip()]


def test_every_sample_is_read_back():
    for name in ("file", "stream", "faults", "idle"):
        assert nr_read(name) == nr_recorded(name), name
    assert nr_read("file") > 900 and nr_read("faults") > 10000
    on_device = re.findall(r"(\d+) samples, \d+ cut", boot().text("stream.report"))
    assert sum(map(int, on_device)) == nr_recorded("stream")


def test_perf_reads_every_sample_and_frame():
    for name in ("file", "stream", "faults"):
        samples = perf_script(name)
        assert len(samples) == nr_recorded(name), name
        assert sum(len(sample) > 100 for sample in samples) > 0.9 * len(samples), name
    assert "compressed : Zstd" in subprocess.run(
        ["perf", "report", "--header-only", "-i", boot().out / "file"], text=True,
        capture_output=True, check=True).stdout


def test_sample_under_100_frames_takes_at_most_25_bytes():
    size = (boot().out / "file").stat().st_size / nr_recorded("file")
    print(f"# {size:.1f} bytes a sample")
    assert size <= 25


def test_killed_recorder_leaves_all_but_the_last_second():
    done = run(boot().out / "killed", "--format", "folded")
    slept = sum(time for stack, time in parse_folded(done.stdout).items()
                if stack.startswith("sleep;") and stack.endswith("[sleep]"))
    assert 1000 * MS < slept < 2100 * MS and "unfinished" in done.stderr
    assert perf_script("killed")


def test_cut_file_is_read_as_far_as_it_goes():
    data, totals = (boot().out / "file").read_bytes(), []
    for quarter in (2, 3):
        done = run(data[:len(data) * quarter // 4], "--format", "folded", "-e", "cpu-clock")
        assert "unfinished" in done.stderr
        totals.append(sum(parse_folded(done.stdout).values()))
    assert 0 < totals[0] < totals[1] < 1000 * MS


def test_reports_are_those_of_the_plain_records():
    for scene in (freeze, memory):
        for name in FORMATS:
            plain = run(scene(), "--format", name).stdout
            for every, stream in ((1, False), (9, True)):
                data = scene().compress(every).bytes(stream=stream, checksum_every=4)
                assert run(data, "--format", name).stdout == plain, (name, every)


def test_records_far_out_of_order():
    scene, times = Recording(), list(range(5000))
    random.Random(1).shuffle(times)
    for time in times:
        scene.cpu(1, time, ["main", f"at_{time // 100}"])
    plain = text(scene, "--format", "firefox")
    assert text(scene.compress(100), "--format", "firefox") == plain


def test_malformed_one_is_counted_and_skipped():
    inner = freeze().records[-1]
    for bad in (record(81, b""), record(81, bytes(16)), compressed(b""), compressed(inner[:-8]),
                compressed(inner + bytes(8)), compressed(inner + b"odd"),
                compressed(inner, len(inner) + 8), compressed(inner, len(inner) - 8),
                compressed(inner, 2**31), record(81, struct.pack("<I12x", 0xfd2fb527))):
        scene = freeze().compress(5)
        scene.records.insert(2, bad)
        done = run(scene, "--format", "folded")
        assert parse_folded(done.stdout) == folded(freeze()) and "1 malformed" in done.stderr


def test_end_of_a_cut_file_is_told_as_an_offset_in_it():
    data = freeze().compress(5).bytes(finished=False)
    assert f"at byte {len(data)}: its last 3 bytes" in run(save(data + b"end")).stderr


tap.main()
