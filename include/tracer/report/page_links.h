/* Links from a page in a subfolder to the other pages of its batch. */
#ifndef TRACER_REPORT_PAGE_LINKS_H
#define TRACER_REPORT_PAGE_LINKS_H

#include "tracer/base/error.h"
#include "tracer/base/str.h"

struct tr_page_link {
    struct tr_str name;
    const char *path; /* from the folder above the page's, as a TR_LINK */
    bool is_current;
};

/* Puts the links at the top of a page that was just written. */
bool tr_link_page(const char *path, const struct tr_page_link *links, size_t count,
                  struct tr_error *error);

#endif
