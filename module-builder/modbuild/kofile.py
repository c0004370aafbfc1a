# SPDX-License-Identifier: GPL-2.0
"""What a module's file says of the kernel that it was built for."""

import gzip
import lzma
import re
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from . import Refusal
from .tools import output

SUFFIXES = (".ko", ".ko.gz", ".ko.xz")
SIGNATURE = b"~Module signature appended~\n"


class NotAModule(Refusal):
    pass


@dataclass(frozen=True)
class Module:
    path: Path
    vermagic: str
    checksums: dict[str, int]
    compiler: str
    struct_size: int
    # Where struct module points to init_module and cleanup_module, of those that it has.
    struct_offsets: dict[str, int]
    signed: bool


def _contents(path: Path) -> bytes:
    data = path.read_bytes()
    try:
        if data.startswith(b"\x1f\x8b"):
            return gzip.decompress(data)
        return lzma.decompress(data) if data.startswith(b"\xfd7zXZ") else data
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise NotAModule(f"{path} is damaged: {error}") from error


def read(path: Path) -> Module:
    data = _contents(path)
    # kmod goes by a file's name, and readelf does not decompress.
    with tempfile.NamedTemporaryFile(suffix=".ko") as plain:
        plain.write(data)
        plain.flush()
        elf = output("readelf", "-W", "--file-header", "--sections", "--relocs", "-p", ".comment",
                     plain.name)
        vermagic = output("modinfo", "-F", "vermagic", plain.name).strip()
        versions = output("modprobe", "--show-modversions", plain.name)

    size = re.search(r"\] \.gnu\.linkonce\.this_module +PROGBITS +\w+ \w+ (\w+)", elf)
    machine = re.search(r"Machine: +(.*)", elf)
    if not (vermagic and size and machine):
        raise NotAModule(f"{path} is not a kernel module, or is damaged. "
                         "adb shell cat damages files, and adb pull does not.")
    if machine[1] != "ARM" or "little endian" not in elf:
        raise Refusal(f"{path} is not for 32-bit little-endian ARM: its machine is {machine[1]}")
    compiler = re.search(r"\] +((?:GCC: |.*clang version ).*)", elf)
    checksums = {name: int(crc, 16) for crc, name in re.findall(r"(0x\w+)\s+(\S+)", versions)}
    relocations = elf.partition("'.rel.gnu.linkonce.this_module'")[2].partition("\n\n")[0]
    offsets = {name: int(offset, 16) for offset, name in
               re.findall(r"^(\w+) .* (init_module|cleanup_module)$", relocations, re.MULTILINE)}
    return Module(path, vermagic, checksums, compiler[1] if compiler else "", int(size[1], 16),
                  offsets, data.endswith(SIGNATURE))


def _read_folder(folder: Path) -> list[Module]:
    """In a firmware dump, a symbolic link leads nowhere or has become a small file."""
    modules = []
    for file in sorted(folder.rglob("*")):
        if file.name.endswith(SUFFIXES) and file.is_file():
            try:
                modules.append(read(file))
            except NotAModule as error:
                print(f"Left out: {error}", file=sys.stderr)
    if not modules:
        raise Refusal(f"{folder} holds no module")
    return modules


def read_device(paths: list[Path]) -> list[Module]:
    """The modules that the paths name or hold, which must all be for one kernel."""
    modules = []
    for path in paths:
        modules += _read_folder(path) if path.is_dir() else [read(path)]

    def kernel(module: Module) -> tuple[str, int]:
        # With checksums, modules of several releases can load on one kernel.
        layout = module.checksums.get("module_layout", 0)
        return module.vermagic.partition(" ")[2] if layout else module.vermagic, layout

    for module in modules:
        if kernel(module) != kernel(modules[0]):
            raise Refusal(f"{modules[0].path} and {module.path} were built for different kernels. "
                          "Name only modules that load on the device, such as those in lsmod.")
    return modules
