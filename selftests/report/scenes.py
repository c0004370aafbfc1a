# SPDX-License-Identifier: GPL-2.0
"""The recordings that several tests share, and how the tests run the report."""

import os
import subprocess
import tempfile
from pathlib import Path

from recording import MS, Recording, block_io, cow, fault

BUILD = Path(os.environ["B"])
FORMATS = ["text", "json", "folded", "html", "firefox", "pprof"]
UI, STORE = (10, 10), (10, 11)
SCHEDULE = 0xc0001000

# Each name as it is recorded, and as it is shown.
HOSTILE = {
    b'a;b "c" \'d\' \\': 'a;b "c" \'d\' \\',
    b"line\nbreak\r\t\x1b[2J": r"line\x0abreak\x0d\x09\x1b[2J",
    b"</script><img src=x onerror=alert(1)>": "</script><img src=x onerror=alert(1)>",
    b"<!--<script>&amp;%s%n": "<!--<script>&amp;%s%n",
    b"\xff\xed\xa0\x80 caf\xc3\xa9 \xe6\x97": r"\xff\xed\xa0\x80 café \xe6\x97",
    b"\xc2\x9b\xe2\x80\xa8": r"\xc2\x9b\xe2\x80\xa8",
    b"__proto__": "__proto__",
}

_scratch = tempfile.TemporaryDirectory(prefix="armstack-report-")


def scratch():
    return Path(tempfile.mkdtemp(dir=_scratch.name))


def save(data, name="perf.data"):
    path = scratch() / name
    path.write_bytes(data.bytes() if isinstance(data, Recording) else data)
    return path


def run(source, *options, status=0, command=("report", "-i"), **settings):
    """Runs the report under the sanitizers. It frees at exit what it needs until then."""
    path = source if isinstance(source, (Path, str)) else save(source)
    settings.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run(
        [BUILD / "san/armstack", *command, path, *options], stderr=subprocess.PIPE,
        timeout=120, **settings,
        env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0:exitcode=99",
             "UBSAN_OPTIONS": "exitcode=99"})
    done.stderr = done.stderr.decode(errors="replace")
    assert status is None or done.returncode == status, (done.returncode, done.stderr)
    return done


def text(source, *options):
    return run(source, *options).stdout.decode()


def parse_folded(output):
    lines = [line.rpartition(" ") for line in output.decode().splitlines()]
    assert len({stack for stack, _, _ in lines}) == len(lines), "a stack is repeated"
    return {stack: int(weight) for stack, _, weight in lines}


def folded(source, *options):
    return parse_folded(run(source, "--format", "folded", *options).stdout)


def freeze():
    """ui waits for a lock, which store holds while it writes to the disk."""
    scene = Recording()
    scene.kernel_symbol(SCHEDULE, "schedule")
    scene.comm(UI, "ui")
    scene.fork(STORE, UI, 10)
    scene.comm(STORE, "store", 10)
    scene.span(STORE, 10, 12, starting=True)
    scene.span(STORE, 12, 90)
    for time in range(1, 51):
        scene.cpu(UI, time, ["main", "draw"])
    scene.cpu(UI, 60, ["draw"], stop=2)
    scene.span(UI, 0, 100)
    scene.waker(STORE, 0, 379.9, [], [SCHEDULE])
    scene.wait(STORE, 90, 380, ["save", "fsync"], "io", kernel=[SCHEDULE])
    scene.waker(UI, STORE, 390, ["save", "unlock"])
    scene.span(STORE, 380, 400)
    scene.exit(STORE, 400)
    scene.wait(UI, 100, 400, ["main", "load"], "lock", kernel=[SCHEDULE], runnable=10)
    scene.marker(UI, 100, 400, "frame 7")
    scene.marker(UI, 420, 420, "vsync")
    scene.span(UI, 400, 450)
    scene.wait(UI, 450, 500, ["main", "idle"], "poll", flags=2)
    return scene


def memory():
    """Every other kind of event."""
    scene = Recording("armstack:cow", "armstack:page_fault", "page-faults", "block:io")
    scene.comm(7, "app")
    scene.map(7, 0x10000, 0x1000, "/nowhere/libx.so")
    for start, name in [(0x20000, "/nowhere/libx.so"), (0x21000, "//anon"), (0x30000, "[heap]"),
                        (0x40000, "//anon"), (0x50000, "/data/db"), (0xbe000, "[stack]")]:
        scene.map(7, start, 0x1000, name, data=True)
    for address in [0x20000, 0x21000, 0x30000, 0x30000, 0x30000, 0x40000, 0x50000, 0xbe000, 0x99]:
        scene.sample("armstack:cow", 7, 1, ["main", "poke"], raw=cow(address))
    scene.sample("armstack:cow", 7, 1, ["main", "trace"], raw=cow(0x30000, remote=1))
    for duration, outcome in [(MS, 0), (2 * MS, 0), (40 * MS, 1), (MS // 2, 2)]:
        scene.sample("armstack:page_fault", 7, 2, ["main", "touch"],
                     raw=fault(duration, 0x50000, outcome))
    scene.sample("page-faults", 7, 3, ["main", "touch"], period=5, address=0x30010)
    scene.sample("block:io", 7, 4, ["main"], raw=block_io(-3, 512, b"12345678", b"/a"))
    scene.sample("block:io", 7, 5, ["main"], raw=block_io(-3, 4096, b"x", b"/b"))
    return scene


def hostile():
    scene = Recording(command=b" ".join(HOSTILE))
    for number, name in enumerate(HOSTILE, 1):
        scene.comm(number, name)
        scene.notice(name)
        scene.map(number, 0x1000, 0x1000, b"/nowhere/" + name.replace(b"/", b""))
        scene.waker(number, number, 5, [name, 0x1004])
        scene.wait(number, 1, 10, [name], "lock", awaits="file-lock", on=name)
        scene.marker(number, 1, 10, name)
        scene.cpu(number, 11, [0x1004], stop=4)
    return scene


def work(costs, length=3000):
    """A program that spends so many milliseconds in each function."""
    scene, time = Recording(), 0
    scene.comm(1, "app")
    for function, milliseconds in costs.items():
        for _ in range(milliseconds):
            time += length / sum(costs.values())
            scene.cpu(1, time, ["main", *function.split(";")])
    return scene
