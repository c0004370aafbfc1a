# SPDX-License-Identifier: GPL-2.0
"""A device's kernel configuration, and what the vendor's source makes of it."""

import codecs
import gzip
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from . import Finding, Refusal, some

OPTION = re.compile(r"^(?:(CONFIG_\w+)=(.*?)|# (CONFIG_\w+) is not set)[ \t]*$", re.MULTILINE)
HEADER = re.compile(r"^# Linux/(\w+) (\d\S*) Kernel Configuration", re.MULTILINE)
# From Linux 4.18, Kconfig fills these in by trying the compiler.
TOOLCHAIN = re.compile(r"CONFIG_(CC|GCC|CLANG|AS|LD|LLD|PAHOLE|TOOLS)_"
                       r"(VERSION|IS_|HAS_|CAN_|SUPPORT_|NO_|IMPLICIT_|ASM_|GOTO_)")


@dataclass(frozen=True)
class Config:
    options: dict[str, str]
    # Empty for a defconfig, which has no header and lists only what is not the default.
    version: str

    def text(self) -> str:
        return "".join(f"# {name} is not set\n" if value == "n" else f"{name}={value}\n"
                       for name, value in self.options.items())


def _gunzip(path: Path, data: bytes) -> bytes:
    # adb shell puts a CR before each LF, even in binary data, and on Windows it puts two.
    for line_end in (b"\n", b"\r\n", b"\r\r\n"):
        try:
            return gzip.decompress(data.replace(line_end, b"\n"))
        except (OSError, EOFError, zlib.error):
            continue
    raise Refusal(f"{path} is a damaged gzip file: fetch it again with adb pull")


def read(path: Path) -> Config:
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(path, data)
    # PowerShell's ">" writes UTF-16.
    encoding = "utf-16" if data.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig"
    text = data.decode(encoding, "replace").replace("\r", "")

    options = {name or unset: value if name else "n" for name, value, unset in OPTION.findall(text)}
    if not options:
        start = text.strip().partition("\n")[0][:80]
        raise Refusal(f"{path} is not a kernel configuration: " +
                      (f"it begins with {start!r}" if start else "it is empty"))
    header = HEADER.search(text)
    if header and header[1] != "arm":
        raise Refusal(f"{path} is for an {header[1]} kernel, and armstack is for 32-bit ARM")
    return Config(options, header[2] if header else "")


def _declared(source: Path) -> set[str]:
    return {f"CONFIG_{name}" for path in source.rglob("Kconfig*") if path.is_file()
            for name in re.findall(r"^\s*(?:menu)?config\s+(\w+)",
                                   path.read_text(errors="replace"), re.MULTILINE)}


def differences(device: Config, built: Config, source: Path) -> list[Finding]:
    """None is a problem by itself, as most options do not reach a module."""
    def before(name: str) -> str:
        return device.options.get(name, "n")

    def after(name: str) -> str:
        return built.options.get(name, "n")

    names = {**device.options, **(built.options if device.version else {})}
    moved = [name for name in names if before(name) != after(name) and not TOOLCHAIN.match(name)]
    declared = _declared(source) if moved else set()
    groups = (
        ([f"{name}={before(name)}" for name in moved if name not in declared],
         "The source does not have these options of the device",
         "The device's kernel was built from a later or fuller source than this one.",
         "Get the source that was released for this firmware."),
        ([f"{name} from {before(name)} to {after(name)}" for name in moved
          if name in declared and name in device.options],
         "The source changed these options of the device",
         "They depend on other options, or on the compiler, differently than on the device.",
         "Use the source, compiler and make variables of the vendor's own build."),
        ([f"{name}={after(name)}" for name in moved if name not in device.options],
         "The source added these options, which the device's configuration does not name",
         "The source is later than the device's kernel, or the configuration is cut short.",
         "Check out the firmware's commit, or add \"# CONFIG_NAME is not set\" to the "
         "configuration."))
    findings = [Finding(f"{what}: {some(options, 20)}.", cause, cure, problem=False)
                for options, what, cause, cure in groups if options]
    if device.version and device.version != built.version:
        findings.insert(0, Finding(
            f"The configuration is from Linux {device.version}, and the source is {built.version}.",
            "They belong to different releases of the firmware.",
            "Get the source that was released for this firmware.", problem=False))
    return findings
