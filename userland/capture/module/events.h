/* SPDX-License-Identifier: GPL-2.0 */
/* Which events the module gives, and what they are in a recording. */
#ifndef CAPTURE_MODULE_EVENTS_H
#define CAPTURE_MODULE_EVENTS_H

#include "capture/module/device.h"
#include "capture/source.h"

/* As in struct source_ops. */
const char *module_obstacle(const struct source_request *request);
bool module_probe(unsigned int index, struct feature *feature);

/* Adds the request's events to the source and to what is asked, and gives each type its id. */
void choose_events(const struct source_request *request, struct source *source,
		   struct armstack_open *asked, uint8_t ids[ARMSTACK_NR_EVENTS]);

/* Gives a sample of cow or faults the bytes that its tracepoint would. They last until the next. */
void add_raw_fields(const struct armstack_sample *from, struct sample *sample);

#endif
