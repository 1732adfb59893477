/* What the tables of AMD's profilers have in common. */
#ifndef TRACER_IMPORT_COUNTERS_ROCPROF_CELLS_H
#define TRACER_IMPORT_COUNTERS_ROCPROF_CELLS_H

#include "loader.h"

/* The words for a row that cannot be used, or NULL. */
const char *tr_flaw_of_amd_row(const struct tr_csv_reader *csv, size_t width, struct tr_str kernel);
/* The files give no units. */
struct tr_str tr_amd_unit_of(struct tr_str counter);
/* The grid counts work-items. */
uint32_t tr_amd_kernel(struct tr_counter_loader *loader, struct tr_str name, struct tr_str grid,
                       struct tr_str workgroup);
/* 0, and counted, if a timestamp is missing or a spreadsheet has rounded it. */
double tr_amd_duration(struct tr_str start, struct tr_str end, uint64_t *rounded);
bool tr_warn_of_rounded_times(struct tr_counter_loader *loader, uint64_t rounded);

#endif
