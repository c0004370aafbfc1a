# SPDX-License-Identifier: GPL-2.0
"""Makes a copy of a device's files runnable, without changing it."""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

PROGRAM_FOLDERS = ("bin", "xbin", "sbin", "usr/bin", "usr/sbin", "vendor/bin")
SKIPPED = {"dev", "proc", "sys", "tmp", "data", ".git"}
ARM_ELF = re.compile(rb"\x7fELF\x01\x01.{12}\x28\x00", re.S)


class Unusable(Exception):
    pass


def is_arm_program(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(ARM_ELF.match(file.read(20)))


def readelf(option: str, path: Path) -> str:
    return subprocess.run(["readelf", "-W", option, path], capture_output=True, text=True,
                          errors="replace").stdout


def mount_point(source: Path) -> Path:
    """Where the folder lies on the device: its programs name their loader by the full path."""
    found = [path for top in ("", "system") for folder in PROGRAM_FOLDERS
             for path in sorted((source / top / folder).glob("*")) if is_arm_program(path)]
    if not found:
        raise Unusable(f"{source} has no 32-bit ARM program in {', '.join(PROGRAM_FOLDERS)}, "
                       "or in those of its system folder")
    loaders = {loader for path in found[::len(found) // 20 + 1]
               for loader in re.findall(r"interpreter: /(.*)\]", readelf("-l", path))}
    for skipped in range(3):
        for parts in sorted(Path(loader).parts for loader in loaders):
            if len(parts) > skipped + 1 and os.path.lexists(source.joinpath(*parts[skipped:])):
                return Path(*parts[:skipped])
    if loaders:
        raise Unusable(f"{source} lacks its programs' loader, /{min(loaders)}")
    return Path()


def link_target(path: Path) -> str:
    """Archives and repositories often turn a link into a small file that holds its target."""
    if path.is_symlink():
        return os.readlink(path)
    if 0 < path.stat().st_size < 128 and re.fullmatch(rb"[\w./+@-]+", path.read_bytes()):
        return path.read_text()
    return ""


def copy(source: Path, root: Path, here: Path) -> None:
    here.mkdir(parents=True, exist_ok=True)
    for path in source.iterdir():
        if here == root and path.name in SKIPPED:
            continue
        if path.is_dir() and not path.is_symlink():
            copy(path, root, here / path.name)
        elif path.is_symlink() or path.is_file():
            target = link_target(path)
            if target and (path.is_symlink() or here.name in ("bin", "xbin", "sbin", "lib")):
                (here / path.name).symlink_to(f"{root}{target}" if target[0] == "/" else target)
            else:
                shutil.copyfile(path, here / path.name)
                (here / path.name).chmod(0o755)


def is_android(top: Path) -> bool:
    return (top / "bin/linker").exists()


def add_android_properties(root: Path) -> None:
    """Android 4.4's libc crashes without this file, which init would have made."""
    path = root / "dev/__properties__"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(struct.pack("<II4sI", 20, 0, b"PROP", 0xfc6ed0ab).ljust(128 << 10, b"\0"))
    path.chmod(0o444)


def stage(source: Path, root: Path) -> Path:
    """Fills root with the files as the device has them, and returns their top folder."""
    source = source.expanduser()
    if not source.is_dir():
        raise Unusable(f"{source} is not a folder")
    top = root / mount_point(source)
    copy(source.resolve(), root, top)
    if is_android(root / "system"):
        add_android_properties(root)
        return root / "system"
    return top


def find_program(top: Path, name: str) -> Path | None:
    paths = (top / folder / name for folder in PROGRAM_FOLDERS)
    return next((path for path in paths if is_arm_program(path)), None)
