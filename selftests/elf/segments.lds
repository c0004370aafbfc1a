/* SPDX-License-Identifier: GPL-2.0 */
/* Seven code segments that lie far apart in memory, and in one page of the file. */
PHDRS {
	headers PT_PHDR PHDRS;
	tables PT_LOAD FILEHDR PHDRS;
	text PT_LOAD;
	code1 PT_LOAD;
	code2 PT_LOAD;
	code3 PT_LOAD;
	code4 PT_LOAD;
	code5 PT_LOAD;
	code6 PT_LOAD;
	data PT_LOAD;
	dynamic PT_DYNAMIC;
	note PT_NOTE;
	stack PT_GNU_STACK FLAGS(6);
}

SECTIONS {
	. = SIZEOF_HEADERS;
	.note.gnu.build-id : { *(.note.gnu.build-id) } :tables :note
	.dynsym : { *(.dynsym) } :tables
	.ARM.exidx : { *(.ARM.exidx*) } :tables
	.ARM.extab : { *(.ARM.extab*) } :tables
	.rodata : { *(.rodata*) } :tables
	.text . + 0x10000 : { *(.text*) } :text
	.plt : { *(.plt) } :text
	.code1 ALIGN(8) + 0x10000 : { *(.code1) } :code1
	.code2 ALIGN(8) + 0x10000 : { *(.code2) } :code2
	.code3 ALIGN(8) + 0x10000 : { *(.code3) } :code3
	.code4 ALIGN(8) + 0x10000 : { *(.code4) } :code4
	.code5 ALIGN(8) + 0x10000 : { *(.code5) } :code5
	.code6 ALIGN(8) + 0x10000 : { *(.code6) } :code6
	.dynamic ALIGN(8) + 0x10000 : { *(.dynamic) } :data :dynamic
	.got : { *(.got) } :data
	.got.plt : { *(.got.plt) } :data
	.data : { *(.data*) } :data
	.bss : { *(.bss*) } :data
}
