#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The names of ART's compiled methods, and of the code that other JITs make."""

import random
import struct

import tap
from fuzzing import RUNS, SEED, mutate, survive
from recording import LABEL, MS, Recording
from scenes import folded, run, save, text

BASE, OAT, CODE = 0x70000000, 0x1000, 0x2000
STRINGS = ["La/b/First;", "LSecond;", "<init>", "draw", "interpreted", "getX", "getY"]
# The class and name of each, and which piece of code it has. The first of a class is direct.
METHODS = [(0, 2, 0), (0, 3, 1), (1, 4, None), (1, 3, 2), (1, 5, 3), (1, 6, 3)]
NAMES = ["a.b.First.<init>", "a.b.First.draw", "Second.draw", "[code of several Java methods]"]
VERSIONS = ["039", "045", "064", "079", "088", "124", "131"]


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def dex_file():
    strings, types, methods, classes, data = 112, 140, 148, 196, 260
    content, offsets = b"", []
    for piece in [bytes([len(name)]) + name.encode() + b"\0" for name in STRINGS] + [
            bytes([1, 0, 1, 1, 0, 1, 0, 0x81, 0x80, 4, 9, 1, 1, 9]),
            bytes([0, 0, 1, 3, 2, 1, 9, 3, 1, 9, 1, 1, 9, 1, 1, 9])]:
        offsets.append(data + len(content))
        content += piece
    content += bytes(-len(content) % 4)
    return (b"dex\n035\0" + bytes(24) + words(data + len(content)) + bytes(20)
            + words(7, strings, 2, types, 0, 0, 0, 0, 6, methods, 2, classes, 0, 0)
            + words(*offsets[:7], 0, 1) + b"".join(words(kind, name) for kind, name, _ in METHODS)
            + b"".join(words(n, 0, 0, 0, 0, 0, offsets[7 + n], 0) for n in (0, 1)) + content)


def oat_file(version):
    """The file, and the vdex file that goes with it from Android 8 on."""
    list_at, dex_at, table_at, classes_at = 128, 256, 192, [1024, 1088]
    header = bytearray(b"oat\n" + version.encode() + bytes(list_at - 7))
    header[20:28] = words(1, list_at)
    settings = 80 if version < "064" else 68
    header[settings:settings + 4] = words(list_at - settings - 4)
    entry = words(5) + b"a.jar" + words(0xc0ffee, 28 if version >= "124" else dex_at)
    entry += words(*classes_at) if version < "079" else words(table_at, 0, 0, 0)
    body = (header + entry).ljust(table_at, b"\0") + words(*classes_at)
    body = body.ljust(dex_at, b"\0") + (b"" if version >= "124" else dex_file())
    for number, start in enumerate([words(0), words(1 << 16, 4, 0b1110 | (version == "088"))]):
        body = body.ljust(classes_at[number], b"\0") + start + b"".join(
            words(CODE - OAT + (5 if code is None else 32 * code + 17))
            + bytes(4 * (version == "039")) for kind, _, code in METHODS
            if kind == number and (code is not None or version == "088"))
    body = body.ljust(CODE - OAT, b"\0") + (bytes(12) + words(16) + bytes(16)) * 4
    elf = (b"\x7fELF\1\1\1" + bytes(9)
           + struct.pack("<HHIIIIIHHH6x", 3, 40, 1, 0, 52, 0, 0, 52, 32, 2)
           + words(1, 0, 0, 0, CODE, CODE, 4, 4096) + words(1, CODE, CODE, CODE, 128, 128, 5, 4096))
    return elf.ljust(OAT, b"\0") + body, b"vdex010\0" + words(1, 0, 0, 0, 0xc0ffee) + dex_file()


def compiled_scene():
    scene = Recording()
    scene.comm(1, "app")
    scene.map(1, BASE + CODE, 0x1000, "/data/app/base.odex", offset=CODE)
    scene.cpu(1, 1, [BASE + CODE + 32 * code + 20 for code in range(4)])
    return scene


def folder_with(oat, vdex=None):
    folder = save(oat, "base.odex").parent
    if vdex:
        (folder / "base.vdex").write_bytes(vdex)
    return folder


def test_compiled_methods_of_each_version():
    for version in VERSIONS:
        stacks = folded(compiled_scene(), "--symfs", folder_with(*oat_file(version)))
        assert list(stacks) == ["app;" + ";".join(f"{name}_[j]" for name in NAMES)], version


def test_no_method_is_guessed():
    oat, vdex = oat_file("124")
    for folder, cause in [
            (folder_with(oat_file("170")[0]), "unknown version of ART"),
            (folder_with(oat), "needs the matching .vdex file"),
            (folder_with(oat, vdex.replace(words(0xc0ffee), words(1))), "matching .vdex file"),
            (folder_with(oat_file("045")[0].replace(b"LSecond;", b"XSecond;")), "it is damaged")]:
        done = run(compiled_scene(), "--symfs", folder, "--format", "folded")
        assert b"_[j]" not in done.stdout and b"base.odex+0x" in done.stdout, done.stdout
        assert cause in done.stderr, done.stderr


def test_mutated_oat_and_dex_files():
    rng = random.Random(SEED)
    recording = save(compiled_scene())
    for _ in range(RUNS):
        oat, vdex = oat_file(rng.choice(VERSIONS))
        oat = mutate(rng, oat, [(OAT, OAT + 640), (OAT + 1024, OAT + 1120)])
        survive(oat, recording, "--symfs", folder_with(oat, mutate(rng, vdex, [(0, len(vdex))])))


def test_a_label_can_be_a_java_method():
    scene = Recording()
    scene.comm(1, "app")
    scene.label(1, 1 << 31 | 5, "a.B.c")
    scene.cpu(1, 1, ["label", LABEL + (1 << 31 | 5)])
    assert list(folded(scene)) == ["app;label;a.B.c_[j]"]
    assert "a.B.c  (Java)" in text(scene)


def jit_scene(*times):
    scene = Recording()
    scene.comm(7, "vm")
    scene.map(7, 0x8000, 0x1000, "//anon")
    for time in times:
        scene.cpu(7, time, [f"at {time}", 0x8004, 0x8104])
    return scene


def test_an_address_that_a_map_file_uses_again():
    """The file has no times, so between two looks at it the address may be either's."""
    scene = jit_scene(5, 15, 25)
    scene.jit_file(7, b"8000 20 first\n81", 0, 10)
    scene.jit_file(7, b"00 20 other\n7ff0 40 second\n", 10, 20, offset=16)
    assert set(folded(scene)) == {"vm;at 5;first;[anon]", "vm;at 15;[anon];other",
                                  "vm;at 25;second;other"}


def jit_dump():
    def load(time, start, name):
        return struct.pack("<IIQII4Q", 0, 56 + len(name) + 33, time * MS, 7, 7, start, start, 32,
                           0) + name + bytes(33)
    move = struct.pack("<IIQII5Q", 1, 64, 20 * MS, 7, 7, 0x8100, 0x8000, 0x8100, 32, 0)
    return (words(0x4a695444, 1, 40, 40, 0, 7) + bytes(16) + load(1, 0x8000, b"first")
            + struct.pack("<IIQ", 2, 24, 0) + bytes(8) + load(10, 0x8000, b"second") + move
            + load(20, 0x8000, b"third"))


def test_an_address_that_a_jitdump_file_uses_again():
    scene, dump = jit_scene(5, 15, 25), jit_dump()
    for offset in range(0, len(dump), 50):
        scene.jit_file(7, dump[offset:offset + 50], 0, 30, offset=offset, is_dump=True)
    assert set(folded(scene)) == {"vm;at 5;first;[anon]", "vm;at 15;second;[anon]",
                                  "vm;at 25;third;second"}


def test_mutated_jit_files():
    rng = random.Random(SEED)
    for _ in range(RUNS):
        scene, is_dump = jit_scene(5, 25), rng.random() < 0.7
        content = jit_dump() if is_dump else b"8000 20 first\n8100 20 other\n7ff0 40 second\n"
        scene.jit_file(7, mutate(rng, content, [(0, len(content))]), 0, 30, is_dump=is_dump)
        assert b"at 25" in survive(scene.bytes(), scene, "--format", "folded").stdout


tap.main()
