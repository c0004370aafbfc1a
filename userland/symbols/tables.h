/* SPDX-License-Identifier: GPL-2.0 */
/* The tables in which a file names its functions. Each reader adds to the binary's symbols. */
#ifndef SYMBOLS_TABLES_H
#define SYMBOLS_TABLES_H

#include "symbols/contents.h"

/* tables.c */

/* The last symbol that starts at or before an address, or NULL. The first call reads them all. */
struct symbol *symbol_before(struct binary *binary, uint32_t address);

/* Takes only a function that is defined and has a name. */
void add_elf_symbol(struct binary *binary, const Elf32_Sym *entry, const char *name);

/* debugdata.c */

/* The ELF file that is packed in .gnu_debugdata, or NULL. */
Elf *unpack_debugdata(const struct binary *binary);

/* dynamic.c */

/* By the program headers alone. */
void read_dynamic_symbols(struct binary *binary);

/* The name of the function that the loader puts in the GOT's entry at that address, or NULL. */
const char *imported_name(const struct binary *binary, uint32_t entry);

/* oat.c */

/* Returns whether the file holds Java methods that ART has compiled, and they could be read. */
bool read_oat_methods(struct binary *binary);

/* go.c */

void read_go_functions(struct binary *binary);

#endif
