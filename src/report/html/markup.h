/* What the writers of a page share. */
#ifndef TRACER_REPORT_HTML_MARKUP_H
#define TRACER_REPORT_HTML_MARKUP_H

#include "tracer/report/report.h"

#define TR_LINKS_PLACE "<!-- other pages -->"

/* The value as people read it, escaped for an element or an attribute. */
void tr_append_markup(struct tr_buf *to, enum tr_type type, struct tr_value value);
/* A heading's words as an id: "GPU time by op" gives "gpu-time-by-op". What follows a colon or a
 * comma is left off. */
void tr_append_anchor(struct tr_buf *to, struct tr_str words);

#endif
