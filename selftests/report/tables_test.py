#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Names from files with no .symtab: packed symbols, the dynamic segment, Go's table and stubs."""

import lzma
import random
import re
import struct

import tap
from fuzzing import RUNS, SEED, mutate, survive
from programs import (CHAIN, Program, chain, compile_c, go_chain, library, tool, with_debugdata,
                      without_sections)
from scenes import parse_folded, run, save

NAMES = ["main", "top", "middle", "leaf"]
GO_NAMES = ["runtime.goexit", "runtime.main", "main.main", "main.top", "main.middle", "main.leaf"]
LINKERS = ["bfd", "gold", "lld"]
NAMELESS = "has no symbols for the code that ran, so its frames are offsets; give the folder of"


def stack_and_notes(program, content, names=NAMES):
    """Of one sample through these functions, when the report has only that content."""
    done = run(program.sampled(*names), "--format", "folded", "-e", "cpu-clock", "--symfs",
               save(content, program.path.name).parent)
    [stack] = parse_folded(done.stdout)
    return stack.split(";")[1:], done.stderr


def test_packed_symbols():
    for check in (lzma.CHECK_CRC32, lzma.CHECK_CRC64, lzma.CHECK_SHA256):
        content = with_debugdata(chain(), lambda data: lzma.compress(data, check=check))
        assert stack_and_notes(chain(), content) == (NAMES, ""), check


def test_damaged_packed_symbols_cost_only_their_own_names():
    built = library()
    for pack in (lambda data: lzma.compress(data)[:-40], lambda data: data,
                 lambda data: lzma.compress(b"text"),
                 lambda data: lzma.compress(data + bytes(65 << 20), preset=0)):
        found, notes = stack_and_notes(built, with_debugdata(built, pack), ["__entry", "hidden"])
        assert found == ["entry", f"libt.so+{built.symbols['hidden']:#x}"]
        assert ".gnu_debugdata is damaged, or too large" in notes


def test_exported_names_with_no_section_headers():
    for linker in LINKERS:
        for style in ("sysv", "gnu"):
            built = chain("-shared", "-fPIC", f"-fuse-ld={linker}", f"-Wl,--hash-style={style}")
            names = NAMES + ["nap"]
            assert stack_and_notes(built, without_sections(built), names) == (names, ""), linker


def test_file_that_gives_no_names_is_reported_once():
    for content in (chain().stripped(), without_sections(chain())):
        found, notes = stack_and_notes(chain(), content)
        assert found == [f"chain+{chain().symbols[name]:#x}" for name in NAMES]
        assert len(notes.splitlines()) == 1 and f"/vendor/lib/chain {NAMELESS}" in notes


def test_stripped_go_program():
    for flags in ([], ["-buildmode=pie"]):
        built = go_chain(*flags)
        for content in (built.stripped(), without_sections(built)):
            assert stack_and_notes(built, content, GO_NAMES) == (GO_NAMES, ""), flags


def test_every_go_function_has_the_name_that_its_symbol_has():
    built = go_chain()
    names = [name for name in re.findall(r" [tT] (\S+)$", tool("nm", built.path), re.M)
             if name not in ("runtime.text", "runtime.etext", "go.buildid")]
    expected = stack_and_notes(built, built.path.read_bytes(), names)[0]
    found = stack_and_notes(built, built.stripped(), names)[0]
    # The table writes [...] for a generic function's types, and a middle dot where .symtab has ".".
    assert len(names) > 1000 and [name.replace("·", ".") for name in found] == [
        re.sub(r"\[.*\]", "[...]", name) for name in expected]


def go_table(version, functions):
    """As Go's debug/gosym reads each version. The last pair only ends the one before it."""
    count, text = len(functions) - 1, functions[0][0] if version >= 18 else 0
    magic, fields = {2: (0xfb, 1), 16: (0xfa, 7), 18: (0xf0, 8), 20: (0xf1, 8)}[version]
    header = 8 + 4 * fields
    base = header if version == 2 else 0
    pairs = descriptions = names = b""
    for start, name in functions:
        pairs += struct.pack("<II", start - text, base + 8 * len(functions) + len(descriptions))
        descriptions += struct.pack("<II", start - text,
                                    len(names) + (base and base + 16 * len(functions)))
        names += name.encode() + b"\0"
    tail = [header + 16 * len(functions), 0, 0, 0, header]
    words = {2: [count], 16: [count, 0, *tail]}.get(version, [count, 0, text, *tail])
    return struct.pack(f"<II{fields}I", 0xffffff00 | magic, 0x04040000, *words) + (
        pairs + descriptions + names)


def with_go_table(version):
    built = Program(compile_c(CHAIN + 'const char table[512] __attribute__((section(".gopclntab"),'
                              ' aligned(4))) = "TABLE";', "chain", "-marm", "-no-pie"))
    starts = sorted((built.symbols[name], f"go.{name}") for name in NAMES)
    table = go_table(version, starts + [(starts[-1][0] + 8, "")])
    data = built.stripped()
    at = data.index(b"TABLE")
    return built, data[:at] + table + data[at + len(table):], at


def test_go_tables_of_other_versions():
    for version in (2, 16, 18, 20):
        built, data, at = with_go_table(version)
        assert stack_and_notes(built, data) == ([f"go.{name}" for name in NAMES], ""), version
    found, notes = stack_and_notes(built, data[:at] + b"\xe0" + data[at + 1:])
    assert all("+0x" in name for name in found) and "of an unknown version" in notes


def instructions(built, section):
    listing = tool("objdump", "-d", "-j", section, built.path)
    return [int(at, 16) for at, word in re.findall(r"^ *(\w+):\t[\w ]+\t(\S+)", listing, re.M)
            if word != ".word"]


def called_by(built, caller):
    """Where the one call in a function goes."""
    listing = tool("objdump", "-d", f"--disassemble={caller}", built.path)
    return int(re.search(r"\t(?:blx?|b|b\.w)\t(\w+) <", listing)[1], 16)


def names_at(built, content, addresses):
    done = run(built.sampled_at(addresses), "--format", "folded", "--symfs",
               save(content, built.path.name).parent)
    [stack] = parse_folded(done.stdout)
    return stack.split(";")[1:]


IMPORTS = """
#include <stdlib.h>
#include <string.h>
int other(void) asm("_ZN2ns5otherEv") __attribute__((weak));
int do_plt(const char *text) { return strlen(text) + 1; }
int tail(const char *text) { return unsetenv(text); }
int cxx(void) { return other() + 1; }
"""


def test_plt_entries():
    for flags in ([["-fuse-ld=" + linker] for linker in LINKERS]
                  + [["-Wl,--long-plt"], ["-Wl,-z,now"],
                     ["-fuse-ld=lld", "-Wl,--section-start=.got.plt=0x9000000"]]):
        built = Program(compile_c(IMPORTS, "libplt.so", "-shared", "-fPIC", *flags))
        starts = [called_by(built, caller) for caller in ("do_plt", "tail", "cxx")]
        for content in (built.stripped(), without_sections(built)):
            found = names_at(built, content, [at + more for at in starts for more in (0, 4, 8)])
            # Only GNU ld's entries let Thumb code jump in. The others' need a veneer.
            by_jump = "unsetenv@veneer" if flags[0].endswith(("gold", "lld")) else "unsetenv@plt"
            assert found == 3 * ["strlen@plt"] + 3 * [by_jump] + 3 * ["ns::other@plt"], flags


def test_plt_entry_of_a_static_programs_ifunc():
    built = Program(compile_c("""
        #include <string.h>
        char to[99], from[99];
        int main(int count, char **words) { memcpy(to, from, count); return to[1]; }
        """, "static", "-static"))
    assert names_at(built, built.path.read_bytes(), [called_by(built, "main")]) == ["memcpy@plt"]


FAR = """
#define FAR __attribute__((noipa, section(".far"), visibility("protected")))
volatile int sink;
FAR __attribute__((target("arm"))) int far_arm(void) { return sink; }
FAR __attribute__((target("thumb"))) int far_thumb(void) { return sink + 1; }
int to_arm(void) { return far_arm() + 1; }
int to_thumb(void) { return far_thumb() + 1; }
void _start(void) { sink = to_arm() + to_thumb(); }
"""


def test_veneers_that_have_no_symbols():
    for linker in ("bfd", "lld"):
        for mode in ("-marm", "-mthumb"):
            for kind in (["-shared", "-fPIC"], ["-pie"], ["-no-pie", "-Wl,--no-as-needed,-lc"]):
                built = Program(compile_c(
                    FAR, "far", "-nostdlib", f"-fuse-ld={linker}", mode, *kind,
                    "-Wl,-E,--section-start=.far=0x4000000,--section-start=.text=0x8000000"))
                starts = [called_by(built, caller) for caller in ("to_arm", "to_thumb")]
                found = names_at(built, built.stripped(), starts)
                assert found == ["far_arm@veneer", "far_thumb@veneer"], (linker, mode, kind, found)


def test_code_beside_stubs_is_not_taken_for_one():
    built = chain("-static")
    addresses = instructions(built, ".text")[::13][:8000]
    assert not [name for name in names_at(built, built.stripped(), addresses) if "@" in name]


def test_mutated_tables():
    rng, exported = random.Random(SEED), chain("-shared", "-fPIC", "-Wl,--hash-style=gnu")
    go, go_data, go_at = with_go_table(18)
    dynamic = exported.segments["DYNAMIC"][0]
    stubs = instructions(exported, ".plt")

    def packed():
        return chain(), with_debugdata(chain(), lambda data: lzma.compress(
            mutate(rng, data, [(0, 52), (len(data) - 1500, len(data))]), preset=0)), []

    def packing():
        return chain(), with_debugdata(chain(), lambda data: mutate(
            rng, lzma.compress(data, preset=0), [(0, 400)])), []

    def no_sections():
        regions = [(52, max(stubs)), (dynamic[0], dynamic[0] + dynamic[2])]
        return exported, mutate(rng, without_sections(exported), regions), stubs

    def go_functions():
        return go, mutate(rng, go_data, [(go_at, go_at + 160)]), []

    for _ in range(RUNS // 2):
        built, data, more = rng.choice([packed, packing, no_sections, no_sections, go_functions])()
        scene = built.sampled_at([built.symbols[name] for name in NAMES] + more)
        done = survive(data, scene, "--symfs", save(data, "chain").parent)
        assert done.returncode == 0


tap.main()
