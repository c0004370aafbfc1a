# SPDX-License-Identifier: GPL-2.0
"""Small ARM programs and libraries, and what binutils says of them."""

import functools
import os
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

from recording import Recording
from scenes import save, scratch

BASE = 0x40000000
SOURCE = """
#define KEEP __attribute__((noipa))
volatile int data = 1, bss[4096];
extern "C" {
KEEP int exported(int n) { return data + n; }
KEEP static int hidden(int n) { for (int i = 0; i < n; i++) bss[i] = exported(i); return n; }
KEEP int __entry(int n) { return hidden(n) + VARIANT; }
int entry(int) __attribute__((weak, alias("__entry")));
KEEP int old_api(int n) { return n * data; }
}
asm(".symver old_api, api@V1");
namespace ns { template <class T> struct Box { KEEP int get(T n) { return n - data; } }; }
template struct ns::Box<int>;
KEEP int mangled_in_linker(int n) asm("__dl__ZN6soinfo10link_imageEi");
KEEP int mangled_in_linker(int n) { return n + 2 * data; }
KEEP int plain_in_linker(int n) asm("__dl_memcpy");
KEEP int plain_in_linker(int n) { return n + 3 * data; }
"""
CHAIN = """
#include <unistd.h>
#define FRAME __attribute__((noipa))
static volatile unsigned sink;
FRAME void leaf(unsigned n) { for (unsigned i = 0; i < n; i++) sink += i; }
FRAME void middle(unsigned n) { for (int i = 0; i < 400000; i++) leaf(n); }
FRAME void nap(void) { usleep(100000); sink++; }
FRAME void top(void) { middle(30 + (sink & 1)); nap(); sink++; }
int main(void) { top(); return 0; }
"""


def tool(name, *arguments, **settings):
    return subprocess.run([f"arm-linux-gnueabihf-{name}", *arguments], check=True, text=True,
                          stdout=subprocess.PIPE, **settings).stdout


@functools.cache
def linker_folder():
    """Where the cross compiler finds lld."""
    folder = scratch()
    (folder / "ld.lld").symlink_to(shutil.which("ld.lld"))
    return folder


def compile_c(source, name, *flags):
    path = scratch() / name
    tool("gcc", f"-B{linker_folder()}", "-O2", save(source.encode(), "source.c"), *flags,
         "-o", path)
    return path


class Program:
    """Any ARM ELF file. It is loaded with its first byte at BASE."""

    def __init__(self, path):
        self.path = path
        self.symbols = {name: int(value, 16) & ~1 for value, name in
                        re.findall(r"^(\w+) \w (\S+)", tool("nm", path), re.M)}
        about = tool("readelf", "-nlW", path)
        found = re.search(r"Build ID: (\w+)", about)
        self.build_id = bytes.fromhex(found[1]) if found else b""
        # By type, and as "code": the offset, address and size of each.
        self.segments = defaultdict(list)
        for kind, *numbers, flags in re.findall(r"(\w+) +(0x\w+) (\w+) \w+ (\w+) \w+ (...)", about):
            for name in [kind] + ["code"] * (kind == "LOAD" and "E" in flags):
                self.segments[name].append([int(number, 16) for number in numbers])
        self.link_base = self.segments["LOAD"][0][1]
        offset, _, size = self.segments["code"][0]
        self.checksum = size
        for byte in path.read_bytes()[offset + max(52, size - 4096):offset + size]:
            self.checksum = (self.checksum ^ byte) * 16777619 % 2**32

    def address(self, name):
        return BASE + self.symbols[name] - self.link_base

    def copy(self, path, *objcopy_flags):
        path.parent.mkdir(parents=True, exist_ok=True)
        tool("objcopy", *objcopy_flags, self.path, path)
        return path

    @functools.cache
    def stripped(self):
        return self.copy(scratch() / "stripped", "--strip-all").read_bytes()

    def mapped(self, *events, path=None):
        scene = Recording(*events)
        scene.comm(1, "app")
        for offset, address, size in self.segments["code"]:
            within = offset % 0x1000
            scene.map(1, BASE + address - within - self.link_base, (within + size + 0xfff) & ~0xfff,
                      path or f"/vendor/lib/{self.path.name}", offset=offset - within,
                      build_id=self.build_id, checksum=self.checksum)
        return scene

    def sampled_at(self, addresses, **options):
        """One sample with these link-time addresses, outermost first."""
        scene = self.mapped(**options)
        scene.cpu(1, 1, [BASE + address - self.link_base for address in addresses])
        return scene

    def sampled(self, *names, **options):
        """One sample, a little way into each of these functions."""
        return self.sampled_at([self.symbols[name] + 2 for name in names], **options)


@functools.cache
def library(*flags, variant=1):
    path = scratch() / "libt.so"
    tool("gcc", "-xc++", "-", "-O2", "-shared", "-fPIC", "-nostdlib", "-fno-exceptions",
         "-fno-toplevel-reorder", f"-DVARIANT={variant}",
         f"-Wl,--version-script={save(b'V1 { global: *; };', 'versions')}", *flags, "-o", path,
         input=SOURCE)
    return Program(path)


@functools.cache
def chain(*flags):
    return Program(compile_c(CHAIN, "chain", *flags))


@functools.cache
def go_chain(*flags):
    path = scratch() / "chain-go"
    subprocess.run(
        ["go", "build", *flags, "-o", path, Path(__file__).parents[1] / "record/programs/chain.go"],
        check=True, env={**os.environ, "GOCACHE": f"{os.environ['CACHE']}/go", "GOARCH": "arm",
                         "GOARM": "7", "CGO_ENABLED": "1" if flags else "0",
                         "CC": "arm-linux-gnueabihf-gcc"})
    return Program(path)


def without_sections(program):
    """As sstrip leaves it: the segments, and a header that knows of no section."""
    data = program.stripped()[:max(offset + size for offset, _, size in program.segments["LOAD"])]
    return data[:32] + bytes(4) + data[36:46] + bytes(6) + data[52:]


@functools.cache
def symbols_alone(program):
    return program.copy(scratch() / "symbols", "--only-keep-debug").read_bytes()


def with_debugdata(program, pack):
    section = save(pack(symbols_alone(program)), "packed")
    return program.copy(scratch() / "with", "--strip-all",
                        f"--add-section=.gnu_debugdata={section}").read_bytes()
