# SPDX-License-Identifier: GPL-2.0
"""What a module's file says of the kernel that it was built for."""

import gzip
import lzma
import re
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from . import Refusal
from .tools import output

SUFFIXES = (".ko", ".ko.gz", ".ko.xz")
SIGNATURE = b"~Module signature appended~\n"


@dataclass(frozen=True)
class Module:
    path: Path
    vermagic: str
    checksums: dict[str, int]
    compiler: str
    struct_size: int
    signed: bool


def _contents(path: Path) -> bytes:
    data = path.read_bytes()
    try:
        if data.startswith(b"\x1f\x8b"):
            return gzip.decompress(data)
        return lzma.decompress(data) if data.startswith(b"\xfd7zXZ") else data
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise Refusal(f"{path} is damaged: {error}") from error


def read(path: Path) -> Module:
    data = _contents(path)
    # kmod goes by a file's name, and readelf does not decompress.
    with tempfile.NamedTemporaryFile(suffix=".ko") as plain:
        plain.write(data)
        plain.flush()
        elf = output("readelf", "-W", "--file-header", "--sections", "-p", ".comment", plain.name)
        vermagic = output("modinfo", "-F", "vermagic", plain.name).strip()
        versions = output("modprobe", "--show-modversions", plain.name)

    size = re.search(r"\] \.gnu\.linkonce\.this_module +PROGBITS +\w+ \w+ (\w+)", elf)
    machine = re.search(r"Machine: +(.*)", elf)
    if not (vermagic and size and machine):
        raise Refusal(f"{path} is not a kernel module, or is damaged. "
                      "adb shell cat damages files, and adb pull does not.")
    if machine[1] != "ARM" or "little endian" not in elf:
        raise Refusal(f"{path} is not for 32-bit little-endian ARM: its machine is {machine[1]}")
    compiler = re.search(r"\] +((?:GCC: |.*clang version ).*)", elf)
    checksums = {name: int(crc, 16) for crc, name in re.findall(r"(0x\w+)\s+(\S+)", versions)}
    return Module(path, vermagic, checksums, compiler[1] if compiler else "", int(size[1], 16),
                  data.endswith(SIGNATURE))


def read_device(paths: list[Path]) -> list[Module]:
    """The modules that the paths name or hold, which must all be for one kernel."""
    modules = []
    for path in paths:
        files = [path]
        if path.is_dir():
            # A dump's symbolic links point into the device's root, not ours.
            files = sorted(file for file in path.rglob("*")
                           if file.name.endswith(SUFFIXES) and file.is_file())
        if not files:
            raise Refusal(f"{path} holds no .ko file")
        modules += [read(file) for file in files]

    def kernel(module: Module) -> tuple[str, int]:
        # With checksums, modules of several releases can load on one kernel.
        layout = module.checksums.get("module_layout", 0)
        return module.vermagic.partition(" ")[2] if layout else module.vermagic, layout

    for module in modules:
        if kernel(module) != kernel(modules[0]):
            raise Refusal(f"{modules[0].path} and {module.path} were built for different kernels. "
                          "Name only modules that load on the device, such as those in lsmod.")
    return modules
