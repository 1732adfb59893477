/* An AI Engine capture among the files of `tracer report`. */
#include "batch.h"
#include "tracer/export/aie_trace.h"
#include "tracer/import/aie.h"
#include "tracer/pipeline/aie.h"
#include "tracer/views/aie.h"

static void write_reports(const struct tr_report_batch *batch, size_t index,
                          const struct tr_aie_capture *capture, struct tr_error *error) {
    struct tr_outcome *outcome = &batch->outcomes[index];
    struct tr_report report = {0};
    tr_view_aie(&report, capture, NULL, NULL, false);
    tr_note_report(outcome, &report);
    tr_write_all_formats(batch, batch->subfolders[index], &report, outcome);
    const char *path =
        tr_arena_copy(&outcome->arena, tr_report_printf(&report, "%s%s/trace.json", batch->folder,
                                                        batch->subfolders[index]));
    if (!path || !tr_batch_may_write(batch, path, error) || report.failed ||
        !tr_write_aie_trace(capture, path, false, TR_AIE_USUAL_EVENT_LIMIT, error) ||
        !TR_PUSH(&outcome->outputs, path))
        tr_out_of_memory(error); /* unless the error has a cause already */
    tr_report_free(&report);
}

void tr_report_on_aie(const struct tr_report_batch *batch, size_t index, struct tr_error *error) {
    const char *path = batch->survey.files.items[index].path;
    struct tr_aie_capture capture = {.keeps_packets = true};
    struct tr_buf design = {0};
    bool has_design = tr_find_design_beside(path, &design);
    if (design.failed)
        tr_out_of_memory(error);
    else if (tr_read_aie_capture(batch->request, path, has_design ? design.items : NULL, &capture,
                                 error))
        write_reports(batch, index, &capture, error);
    tr_aie_capture_free(&capture);
    tr_buf_free(&design);
}
