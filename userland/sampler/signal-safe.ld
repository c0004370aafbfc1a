/* SPDX-License-Identifier: MIT */
/* For the proof in build.mk. The default script would keep constructors, which no handler runs. */
SECTIONS {
	.text : { *(.text* .rodata*) }
	. = ALIGN(0x10000);
	.data : { *(.data* .got*) }
	.bss : { *(.bss*) }
	/DISCARD/ : { *(.init_array* .fini_array*) }
}
