/* Gives each page of a batch links to the index and to the pages around it. */
#include "batch.h"
#include "tracer/report/page_links.h"

enum {
    MOST_SIBLINGS = 12, /* the index has all */
    MOST_RUNS = 4
};

struct page {
    struct tr_outcome *outcome;
    const char *path;
};

static const char *page_of(const struct tr_outcome *outcome) {
    for (size_t i = 0; i < outcome->outputs.count; i++) {
        if (tr_str_ends_with(tr_str_of(outcome->outputs.items[i]), ".html"))
            return outcome->outputs.items[i];
    }
    return NULL;
}

static struct tr_page_link link_to(const struct tr_report_batch *batch, const struct page *page,
                                   const struct page *from) {
    const char *path = page->path + strlen(batch->folder);
    struct tr_str rest = tr_str_of(path);
    return (struct tr_page_link){tr_str_take(&rest, '/'), path, page == from};
}

/* The pages of runs follow those of the traces. */
static void link_page(const struct tr_report_batch *batch, const struct page *pages, size_t traces,
                      size_t count, size_t own) {
    struct tr_page_link links[1 + MOST_RUNS + MOST_SIBLINGS] = {
        {TR_STR("All traces"), "index.html", false}};
    size_t used = 1, shown = TR_MIN(traces, (size_t)MOST_SIBLINGS),
           first = own >= traces ? 0 : TR_MIN(own - TR_MIN(own, shown / 2), traces - shown);
    struct tr_error error = {0};
    for (size_t i = traces; i < TR_MIN(count, traces + MOST_RUNS); i++)
        links[used++] = link_to(batch, &pages[i], &pages[own]);
    for (size_t i = first; i < first + shown; i++)
        links[used++] = link_to(batch, &pages[i], &pages[own]);
    if (!tr_link_page(pages[own].path, links, used, &error))
        tr_conclude(pages[own].outcome, TR_FAILURE, tr_str_of(error.message));
}

bool tr_link_pages(const struct tr_report_batch *batch) {
    size_t files = batch->survey.files.count, count = 0, traces = 0;
    struct page *pages = tr_array_new(files + batch->runs, sizeof *pages);
    if (!pages)
        return false;
    for (size_t i = 0; i < files + batch->runs; i++) {
        pages[count] = (struct page){&batch->outcomes[i], page_of(&batch->outcomes[i])};
        count += pages[count].path != NULL;
        traces = i < files ? count : traces;
    }
    for (size_t i = 0; i < count; i++)
        link_page(batch, pages, traces, count, i);
    free(pages);
    return true;
}
