/* SPDX-License-Identifier: GPL-2.0 */
/* From the module's records to those that every source gives. */
#ifndef CAPTURE_MODULE_RECORDS_H
#define CAPTURE_MODULE_RECORDS_H

#include "capture/module/device.h"
#include "capture/source.h"

/* ids is as choose_events() left it. What the record points to lasts until the next call. */
void translate_record(const struct armstack_record *from, const struct source *source,
		      const uint8_t *ids, struct record *record);

#endif
