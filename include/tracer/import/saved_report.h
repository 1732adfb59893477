/* Reads back the JSON that `analyze`, `triage` or `report` wrote. */
#ifndef TRACER_IMPORT_SAVED_REPORT_H
#define TRACER_IMPORT_SAVED_REPORT_H

#include "tracer/io/source.h"
#include "tracer/json/simd.h"
#include "tracer/model/op_totals.h"

bool tr_is_saved_report(struct tr_str head);
enum tr_report_kind {
    TR_NO_REPORT,
    TR_OTHER_REPORT,
    TR_ANALYSIS_REPORT, /* of `analyze`, or of `report` on one trace */
    TR_TRIAGE_REPORT
};

/* Reads the whole source. Only the last two kinds can be loaded; `error` says why another cannot.
 * If it `takes_peaks`, a report of `memory` counts as an analysis. */
enum tr_report_kind tr_report_kind_of(struct tr_source *source, const struct tr_simd *simd,
                                      bool takes_peaks, struct tr_error *error);
bool tr_load_saved_report(struct tr_source *source, const struct tr_simd *simd,
                          struct tr_op_totals *totals, struct tr_error *error);

#endif
