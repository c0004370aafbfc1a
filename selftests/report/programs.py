# SPDX-License-Identifier: GPL-2.0
"""Small ARM libraries, and what binutils says of them."""

import functools
import re
import subprocess

from recording import Recording
from scenes import scratch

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


def tool(name, *arguments, **settings):
    return subprocess.run([f"arm-linux-gnueabihf-{name}", *arguments], check=True, text=True,
                          stdout=subprocess.PIPE, **settings).stdout


class Library:
    def __init__(self, variant, flags):
        self.path = scratch() / "libt.so"
        script = self.path.with_name("versions")
        script.write_text("V1 { global: *; };")
        tool("gcc", "-xc++", "-", "-O2", "-shared", "-fPIC", "-nostdlib", "-fno-exceptions",
             "-fno-toplevel-reorder", f"-DVARIANT={variant}", f"-Wl,--version-script={script}",
             *flags, "-o", self.path, input=SOURCE)
        self.symbols = {name: int(value, 16) & ~1 for value, name in
                        re.findall(r"^(\w+) \w (\S+)", tool("nm", self.path), re.M)}
        found = re.search(r"Build ID: (\w+)", tool("readelf", "-n", self.path))
        self.build_id = bytes.fromhex(found[1]) if found else b""
        self.link_base, size = (int(word, 16) for word in re.search(
            r"LOAD +0x0+ (\w+) \w+ (\w+)", tool("readelf", "-lW", self.path)).groups())
        self.checksum = size
        for byte in self.path.read_bytes()[max(52, size - 4096):size]:
            self.checksum = (self.checksum ^ byte) * 16777619 % 2**32

    def address(self, name):
        return BASE + self.symbols[name] - self.link_base

    def copy(self, path, *objcopy_flags):
        path.parent.mkdir(parents=True, exist_ok=True)
        tool("objcopy", *objcopy_flags, self.path, path)
        return path

    def mapped(self, *events, path="/vendor/lib/libt.so"):
        scene = Recording(*events)
        scene.comm(1, "app")
        scene.map(1, BASE, 0x1000, path, build_id=self.build_id, checksum=self.checksum)
        return scene

    def sampled(self, *names, **options):
        """One sample, a little way into each of these functions."""
        scene = self.mapped(**options)
        scene.cpu(1, 1, [self.address(name) + 2 for name in names])
        return scene


@functools.cache
def library(*flags, variant=1):
    return Library(variant, flags)
