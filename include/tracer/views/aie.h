/* The report of `tracer aie`. */
#ifndef TRACER_VIEWS_AIE_H
#define TRACER_VIEWS_AIE_H

#include "tracer/analysis/aie_capture.h"
#include "tracer/report/report.h"

/* `written` is the path of the Chrome trace, or NULL, as `baseline` may be. Frames need the
 * capture's packets. */
void tr_view_aie(struct tr_report *report, const struct tr_aie_capture *capture,
                 const struct tr_aie_capture *baseline, const char *written, bool lists_frames);

extern const struct tr_outline tr_aie_outline;

#endif
