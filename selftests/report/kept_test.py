#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Files that are not at their paths: members of zip files, and those that a recording keeps."""

import io
import random
import zipfile

import tap
from fuzzing import RUNS, SEED, mutate, survive
from inlining import BOTH, inlining, through_inlined_code
from programs import library
from scenes import folded, parse_folded, run, save, scratch, text

NAMED = ["app;entry;hidden"]
MEMBER = "lib/armeabi-v7a/libt.so"
IN_APK = f"/data/app/base.apk!/{MEMBER}"
GONE = "/data/libt.so (deleted)"


def sampled(path, built=None):
    return (built or library()).sampled("__entry", "hidden", path=path)


def stacks(scene, *folders):
    done = run(scene, "--format", "folded", "-e", "cpu-clock",
               *[f"--symfs={folder}" for folder in folders])
    return list(parse_folded(done.stdout)), done.stderr


def apk(content, method=zipfile.ZIP_STORED, padding=0, comment=b""):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(MEMBER + ".txt", bytes(padding))
        archive.writestr(MEMBER, content, method)
        archive.comment = comment
    return data.getvalue()


def test_member_of_a_zip_file():
    for place, padding, comment in [("data/app/base.apk", 0, b""), ("base.apk", 1, b""),
                                    ("base.apk", 2, b"PK\5\6" + bytes(65000)),
                                    ("base.apk", 3, b"")]:
        root = scratch()
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        (root / place).write_bytes(
            apk(library().path.read_bytes(), padding=padding, comment=comment))
        assert stacks(sampled(IN_APK), root) == (NAMED, ""), (place, padding)
    assert stacks(sampled(IN_APK), library().path.parent) == (NAMED, "")


def test_lines_from_a_member():
    built = inlining("-gz=zlib")
    scene = through_inlined_code(built, path=IN_APK)
    root = save(apk(built.path.read_bytes()), "base.apk").parent
    assert list(folded(scene, "--symfs", root, "--inline", "--lines")) == [BOTH]


def test_zip_file_that_is_of_no_use_is_named():
    content = library().path.read_bytes()
    for data, why in [(apk(content)[:-30], "it is damaged"), (b"", "it is damaged"),
                      (apk(content, zipfile.ZIP_DEFLATED), f"does not hold {MEMBER} uncompressed"),
                      (apk(library(variant=2).path.read_bytes()), "build id does not match")]:
        found, notes = stacks(sampled(IN_APK), save(data, "base.apk").parent)
        assert found[0].count("libt.so+0x") == 2 and why in notes, notes


def with_copy(path, built=None, content=None, **options):
    built = built or library()
    scene = sampled(path, built)
    scene.file_bytes(built, content or built.path.read_bytes(), **options)
    return scene


def test_file_that_the_recording_keeps():
    for built in (library(), library("-Wl,--build-id=none")):
        for path in (GONE, "/memfd:plugin (deleted)", "/bin/sh", "//anon", "[vdso]", IN_APK):
            assert stacks(with_copy(path, built)) == (NAMED, ""), path
    assert stacks(with_copy(GONE).compress(3)) == (NAMED, "")
    assert "hidden  ([vdso])" in text(with_copy("[vdso]"))


def test_unstripped_file_adds_to_a_kept_one():
    scene = with_copy(GONE, content=library().stripped())
    assert stacks(scene) == ([f"app;entry;libt.so+{library().symbols['hidden']:#x}"], "")
    assert stacks(scene, library().path.parent) == (NAMED, "")


def test_no_function_is_looked_for_in_code_that_was_not_kept():
    scene = with_copy(GONE, content=library().stripped(), flags=1)
    assert stacks(scene) == ([f"app;entry;libt.so+{library().symbols['hidden'] + 2:#x}"], "")


def test_copy_that_was_cut_short_is_not_used():
    scene = with_copy(GONE)
    scene.records.pop()
    found, notes = stacks(scene)
    assert found[0].count("libt.so+0x") == 2 and "the recording's copy of /data/libt.so" in notes


def test_path_at_which_the_recorder_saw_a_file():
    scene = sampled("/lib/libt.so")
    scene.file_path(library(), str(library().path))
    assert stacks(scene) == (NAMED, "")


def test_vdso_that_is_not_kept_has_its_own_name():
    assert stacks(sampled("[vdso]")) == (["app;[vdso];[vdso]"], "")


def test_mutated_zip_files_and_kept_files():
    rng, archive, in_apk = random.Random(SEED), apk(library().stripped()), save(sampled(IN_APK))
    scene = with_copy(GONE, content=library().stripped())
    scene.file_path(library(), "/jail/base.apk!/libt.so")
    kept = scene.bytes()
    starts = [at for at in range(0, len(kept), 8) if kept[at + 1:at + 4] == b"\0sa"]
    for _ in range(RUNS // 4):
        data = mutate(rng, archive, [(0, 200), (len(archive) - 200, len(archive))])
        assert survive(data, in_apk, "--symfs", save(data, "base.apk").parent).returncode == 0
        data = mutate(rng, kept, [(at, min(at + 120, len(kept))) for at in starts[3:]])
        survive(data, save(data))


tap.main()
