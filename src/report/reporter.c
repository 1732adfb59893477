#include "tracer/report/reporter.h"

#include "tracer/base/sort.h"

static const struct tr_reporter *const reporters[] = {
    &tr_text_reporter,     &tr_json_reporter, &tr_csv_reporter,
    &tr_markdown_reporter, &tr_html_reporter, &tr_folded_reporter,
#ifdef TRACER_HAS_XLSX
    &tr_xlsx_reporter,
#endif
};

const struct tr_reporter *tr_reporter_at(size_t index) {
    return index < TR_COUNT(reporters) ? reporters[index] : NULL;
}

static int by_screen_order(const void *context, uint32_t a, uint32_t b) {
    const struct tr_block *blocks = context;
    return TR_ORDER(blocks[a].place.screen_order, blocks[b].place.screen_order);
}

/* What comes before the first heading stays there. */
static bool lay_out(const struct tr_report *report, enum tr_medium medium,
                    struct tr_report *laid_out) {
    const struct tr_block *blocks = report->blocks.items;
    tr_indexes order = {0};
    size_t header = 0;
    bool done = true;
    for (uint32_t i = 0; done && i < report->blocks.count; i++) {
        if (blocks[i].place.only && blocks[i].place.only != medium)
            continue;
        header += header == order.count && blocks[i].kind != TR_HEADING;
        done = TR_PUSH(&order, i);
    }
    if (done && medium == TR_ON_SCREEN && header < order.count)
        done = tr_sort(order.items + header, order.count - header, by_screen_order, blocks);
    for (size_t i = 0; done && i < order.count; i++)
        done = TR_PUSH(&laid_out->blocks, blocks[order.items[i]]);
    free(order.items);
    return done;
}

static bool is_whole(const struct tr_report *report, struct tr_error *error) {
    if (report->failed)
        return tr_out_of_memory(error);
    return !report->mismatch.problem ||
           tr_fail(error, TR_INTERNAL, "a bug in tracer's report: %s \"%s\"",
                   report->mismatch.problem, report->mismatch.column);
}

bool tr_write_report(const struct tr_report *report, const struct tr_reporter *reporter,
                     const struct tr_style *style, const char *path, struct tr_error *error) {
    struct tr_output output;
    struct tr_report laid_out = *report;
    memset(&laid_out.blocks, 0, sizeof laid_out.blocks);
    bool done = is_whole(report, error) &&
                (lay_out(report, reporter->medium, &laid_out) || tr_out_of_memory(error)) &&
                tr_output_open(&output, path, error);
    if (done)
        reporter->write(&laid_out, style, &output);
    free(laid_out.blocks.items);
    return done && tr_output_close(&output, error);
}
