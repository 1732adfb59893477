/* Every importer of traces gives one result whatever the kernel, the blocks and the threads, and
 * what it gives can be analyzed and reported with totals that add up. */
#include "fuzz.h"
#include "support/loading.h"
#include "tracer/analysis/graphs.h"
#include "tracer/export/gemm_csv.h"
#include "tracer/export/moe_csv.h"
#include "tracer/export/reproducer.h"
#include "tracer/import/op_models.h"
#include "tracer/report/reporter.h"
#include "tracer/views/analyze.h"
#include "tracer/views/ticket.h"
#include "tracer/views/trace_report.h"

static void compare_loads(struct tr_str text) {
    struct tr_load_options options = plain_options();
    struct tr_buf expected = {0}, got = {0};
    struct tr_error error = {0};
    describe_load(text, &options, &expected);
    options.json.simd = tr_simd_choose(NULL, &error);
    options.json.block_size = 1 + text.size % 61;
    options.json.part_size = 64 + text.size % 509;
    options.json.threads = 1 + (text.size % 4 == 0);
    describe_load(text, &options, &got);
    require(tr_str_equal(tr_buf_text(&expected), tr_buf_text(&got)));
    tr_buf_free(&expected);
    tr_buf_free(&got);
}

static void write_everywhere(struct tr_report *report) {
    struct tr_error error = {0};
    for (size_t i = 0; tr_reporter_at(i); i++) /* a workbook would cost most of the time */
        require(
            tr_reporter_at(i)->medium == TR_IN_BINARY ||
            tr_write_report(report, tr_reporter_at(i), &(struct tr_style){0}, "/dev/null", &error));
    tr_report_free(report);
}

static void link_all(struct tr_study *study) {
    require(tr_study_link(study) && tr_study_find_parents(study) && tr_study_find_origins(study));
}

static void write_ticket(struct tr_study *study, const struct tr_group *op,
                         const struct tr_op_models *models) {
    struct tr_focus focus;
    struct tr_report report = {0};
    struct tr_buf text = {0};
    struct tr_error error = {0};
    require(tr_focus_on(study, tr_pool_find(&study->trace.strings, op->name), &focus) &&
            tr_focus_on_launches(study, &focus));
    tr_view_ticket(&report, &(struct tr_ticket_view){study, &focus, TR_STR("fuzz"),
                                                     &(struct tr_roof){0}, models});
    write_everywhere(&report);
    tr_write_reproducer(&text, study, &focus, &error);
    tr_write_moe_csv(&text, study, tr_focus_group(&focus), &study->health, &error);
    struct tr_gemm_csvs csvs = {0};
    tr_write_gemm_csvs(&csvs, study, &study->health, &error);
    tr_gemm_csvs_free(&csvs);
    tr_buf_free(&text);
    tr_focus_free(&focus);
}

/* The trace serves as its own capture. */
static void analyze(struct tr_study *study, struct tr_study *capture, enum tr_view_by by) {
    struct tr_graph_library library = {0};
    struct tr_regrouping regrouping;
    link_all(study);
    link_all(capture);
    require(tr_library_add(&library, study, capture, 0) && tr_infer_replays(study, &library) &&
            tr_study_rank(study) && tr_regroup(study, by, &regrouping));
    int64_t time = 0;
    for (size_t i = 0; i < study->trace.work.count; i++)
        time += study->trace.work.items[i].span.duration;
    require(study->ranking.total.time == time && regrouping.ranking.total.time == time);
    require(study->ranking.total.launches == study->trace.work.count);
    struct tr_report report = {0};
    tr_view_analyze(&report, &(struct tr_analyze_view){.study = study, .regrouping = &regrouping});
    write_everywhere(&report);
    struct tr_op_models models = {0};
    require(tr_read_op_models(NULL, &models, &(struct tr_error){0}));
    struct tr_triage triage = {.study = study,
                               .options = {.models = &models,
                                           .kernel_bound = 80,
                                           .host_bound = 50,
                                           .long_gap = 50,
                                           .at_roof = 80,
                                           .threshold = 2,
                                           .short_kernel = 10000}};
    require(tr_triage(&triage));
    for (size_t i = 0; i < triage.schedule.kept.devices.count; i++) {
        const struct tr_device_time *device = &triage.schedule.kept.devices.items[i];
        int64_t idle = 0;
        for (size_t cause = 0; cause < TR_IDLE_CAUSES; cause++)
            idle += device->idle[cause];
        require(idle == tr_idle_time(&device->unions));
    }
    for (size_t i = 0; i < triage.wall.tiles.count; i++) {
        const struct tr_tile *tile = &triage.wall.tiles.items[i];
        int64_t caused = 0;
        for (size_t cause = 0; cause < TR_CAUSES; cause++)
            caused += tile->causes[cause];
        require(caused == tile->end - tile->start);
    }
    struct tr_kernel_summary kernels;
    require(tr_summarize_kernels(study, triage.options.short_kernel, &kernels));
    struct tr_memory memory = {.study = study, .filter = &(struct tr_filter){0}};
    require(tr_measure_memory(&memory));
    tr_view_trace_report(&report, &triage, &kernels, &memory);
    write_everywhere(&report);
    tr_memory_free(&memory);
    tr_kernel_summary_free(&kernels);
    tr_triage_free(&triage);
    if (study->ranking.groups.count && study->ranking.groups.items[0].reason == TR_ATTRIBUTED)
        write_ticket(study, &study->ranking.groups.items[0], &models);
    tr_op_models_free(&models);
    tr_regrouping_free(&regrouping);
    tr_library_free(&library);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct tr_str text = {(const char *)data, size};
    struct tr_load_options options = plain_options();
    struct tr_study study = {.path = "fuzz"}, capture = {0};
    options.needs = TR_NEED_STACKS | TR_NEED_DETAILS | TR_NEED_HOST | TR_NEED_MEMORY;
    struct tr_error error = {0};
    compare_loads(text);
    if (load_text(text, &options, &study.trace, &error) &&
        load_text(text, &options, &capture.trace, &error))
        analyze(&study, &capture, (enum tr_view_by)(size % TR_VIEWS));
    tr_study_free(&capture);
    tr_study_free(&study);
    return 0;
}
