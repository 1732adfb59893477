/* A flame graph, which pages draw and --format folded writes. */
#ifndef TRACER_VIEWS_FLAME_H
#define TRACER_VIEWS_FLAME_H

#include "tracer/analysis/flame.h"
#include "tracer/report/report.h"

#define TR_GPU_FLAME "GPU time, from the outermost module or op down to the kernel"

/* Adds a section for screens, unless the flame is empty. `what` is such as "GPU time by op and
 * kernel". Unless it `is_whole`, the narrowest frames count as their parent's own time. */
void tr_view_flame(struct tr_report *report, const struct tr_flame *flame, const char *what,
                   bool is_whole);

#endif
