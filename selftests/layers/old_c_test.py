#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""That make lint refuses kernel code which a vendor's compiler could not build."""

import subprocess

import guest
import tap

TOO_NEW = ("for (int i = 0; i < 2; i++) f();", "for (struct page *p = 0;;) f();",
           '_Static_assert(1, "");', "__auto_type a = 1;", 'asm volatile goto("");',
           "__builtin_unreachable();", "void f(void) __attribute__((noipa));",
           "struct a { union { int b; }; };", "void f(int *restrict p);")


def lint(name: str, text: str) -> tuple[int, str]:
    folder = guest.scratch()
    (folder / name).write_text(text)
    done = subprocess.run(["make", "lint-old-c", f"KERNEL_CODE={folder}"], capture_output=True,
                          text=True)
    return done.returncode, done.stderr


def test_the_module_and_the_patches_pass() -> None:
    subprocess.run(["make", "lint-old-c"], check=True, stdout=subprocess.DEVNULL)


def test_newer_c_is_refused_with_its_line() -> None:
    for code in TOO_NEW:
        status, said = lint("new.c", f"/*\n * A comment.\n */\n{code}\n")
        assert status and "new.c:4: " in said, (code, said)


def test_text_that_a_patch_adds_is_checked() -> None:
    for name, text in (("rule.cocci", f"@@\n+\t{TOO_NEW[0]}\n"),
                       ("edits.toml", f"[[edit]]\ntext = \"\\t{TOO_NEW[0]}\\n\"\n"),
                       ("edits.toml", f"text = '''\n{TOO_NEW[0]}\n'''\n")):
        status, said = lint(name, text)
        assert status and f"{name}:2: " in said, (text, said)


def test_comments_strings_and_anchors_are_not_code() -> None:
    for name, text in (("old.c", '/* _Generic */ for (i = 0; i < a * b; i++) f("restrict");\n'),
                       ("rule.cocci", f"-\t{TOO_NEW[0]}\n"),
                       ("edits.toml", "[[edit]]\nafter = 'fallthrough'\n")):
        status, said = lint(name, text)
        assert status == 0, said


tap.main()
