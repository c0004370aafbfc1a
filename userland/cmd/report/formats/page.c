// SPDX-License-Identifier: GPL-2.0
#include "cmd/report/formats/page.h"

#define INCLUDE(file) ".incbin \"userland/cmd/report/page/" file "\"\n"
#define EMBED(name, files) \
	asm(".pushsection .rodata\n.globl " #name "\n" #name ":\n" files ".byte 0\n.popsection")

EMBED(page_markup, INCLUDE("page.html"));
EMBED(page_style, INCLUDE("page.css"));
EMBED(page_script, INCLUDE("data.js") INCLUDE("timeline.js") INCLUDE("waits.js") INCLUDE("flame.js")
			   INCLUDE("main.js"));
