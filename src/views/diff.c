#include "tracer/views/diff.h"

#include "diff_steps.h"
#include "tracer/report/format.h"
#include "tracer/views/gate.h"
#include "tracer/views/kernel_rows.h"
#include "tracer/views/overview.h"
#include "tracer/views/work_tables.h"

enum {
    TOP_OPS = 5,
    TOP_ROWS = 3
};

#define CHANGE_COLUMNS(calls_title)                                                                \
    {"base_us", "Base", TR_TIME, "GPU time before"}, {"new_us", "New", TR_TIME, "GPU time after"}, \
        {"change_us", "Change", TR_TIME_CHANGE, "New less base"},                                  \
        {"change_percent", "%", TR_PERCENT_CHANGE, "Of the base"},                                 \
        {"base_calls", NULL, TR_REAL, "Calls before; launches for kernels and unattributed work"}, \
        {"new_calls", NULL, TR_REAL, "Likewise after"},                                            \
        {NULL, calls_title, TR_WORDS, "How many, before and after"},                               \
        {"calls_effect_us", NULL, TR_TIME_CHANGE, "The change that the number of calls explains"}, \
        {"speed_effect_us", NULL, TR_TIME_CHANGE, "The rest: the change in time for each call"}, { \
        "cause", "Cause", TR_WORDS, "The larger of the two, or added, removed or replaced"         \
    }

static const struct tr_column kernel_columns[] = {
    {"name", "Kernel", TR_NAME, "Its full name"},
    CHANGE_COLUMNS("Count"),
    {"replaces", "Replaces", TR_NAME,
     "A kernel of this op that went as this one came, and ran as often for the same shapes"},
    {"replaced_by", NULL, TR_NAME, "The reverse"},
};

static const struct tr_column variant_columns[] = {
    {"input_dims", "Input Dims", TR_JSON, "As recorded"},
    CHANGE_COLUMNS("Calls"),
    {"input_type", "Input type", TR_JSON, "As recorded"},
    {"input_strides", "Input Strides", TR_JSON, "As recorded"},
    {"concrete_inputs", "Concrete Inputs", TR_JSON, "As recorded"},
};

static const struct tr_column op_columns[] = {
    {"name", "Op", TR_NAME, "The op, or the reason why there is none"},
    CHANGE_COLUMNS("Calls"),
    {"kernels", NULL, TR_TABLE, "Its kernels, by the size of their change",
     TR_COLUMNS_OF(kernel_columns)},
    {"variants", NULL, TR_TABLE, "Its variants, likewise", TR_COLUMNS_OF(variant_columns)},
};

static const struct tr_column total_columns[] = {
    {"name", "Op", TR_NAME, "The op, or the reason why there is none"},
    CHANGE_COLUMNS("Calls"),
};

static const struct tr_column source_columns[] = {
    {"side", "Side", TR_WORDS, "base or new"},
    {"path", "File", TR_NAME, "The trace or saved report"},
    {"time_us", "GPU time", TR_TIME, "All of it, not for each step"},
    {"launches", "GPU events", TR_COUNTED, "Likewise"},
    {"step_count", "Steps", TR_COUNTED, "The steps that launched work"},
    {"device", "Device", TR_NAME, "The first that ran work"},
};

static const struct tr_column fields[] = {
    {"sources", NULL, TR_TABLE, "What was compared", TR_COLUMNS_OF(source_columns)},
    {"per_step", NULL, TR_FLAG, "Whether figures are for one step"},
    {"selection", NULL, TR_RECORD, "What both sides were narrowed to", &tr_selection_columns},
    {"total", NULL, TR_RECORD, "All GPU work", TR_COLUMNS_OF(total_columns)},
    {"ops", NULL, TR_TABLE, "Ops and unattributed rows, by the size of their change",
     TR_COLUMNS_OF(op_columns)},
    {"by", NULL, TR_WORDS, "What --by chose"},
    {"groups", NULL, TR_TABLE, "The groups of --by, by the size of their change",
     TR_COLUMNS_OF(op_columns), .is_optional = true},
};
static const struct tr_columns own_fields = TR_COLUMNS(fields);

const struct tr_outline tr_diff_outline = {
    .command = "diff",
    .always = TR_FIELD_GROUPS(&own_fields, &tr_step_diff_fields, &tr_mix_fields,
                              &tr_memory_diff_fields, &tr_gate_fields),
};

/* The ops, or the groups of --by. */
struct listing {
    const struct tr_diff *diff;
    enum tr_view_by by;
    const struct tr_change *chosen;
    struct tr_table *table;
};

static const char *cause_of(const struct tr_change *change, int64_t by_calls) {
    int64_t by_speed = tr_time_change(change) - by_calls;
    if (change->present[TR_BASE] != change->present[TR_NEW])
        return change->counterpart ? "replaced" : change->present[TR_NEW] ? "added" : "removed";
    if (llabs(by_calls) > llabs(by_speed))
        return by_calls > 0 ? "more_calls" : "fewer_calls";
    return by_speed > 0 ? "slower" : by_speed < 0 ? "faster" : "unchanged";
}

/* `more` fills the columns after CHANGE_COLUMNS. Counts of unlike things explain no change. */
static void add_counted_change(struct tr_report *report, struct tr_table *table,
                               struct tr_value name, const struct tr_change *change,
                               bool counts_alike, struct tr_values more) {
    int64_t difference = tr_time_change(change),
            by_calls = counts_alike ? tr_calls_effect(change) : 0;
    const double *calls = change->calls;
    struct tr_str both =
        calls[TR_BASE] == calls[TR_NEW]
            ? tr_report_printf(report, "%.7g", calls[TR_BASE])
            : tr_report_printf(report, "%.7g to %.7g", calls[TR_BASE], calls[TR_NEW]);
    tr_table_add_joined(
        report, table,
        TR_VALUES(name, tr_integer_value(change->time[TR_BASE]),
                  tr_integer_value(change->time[TR_NEW]), tr_integer_value(difference),
                  tr_percent_value(difference, change->time[TR_BASE]),
                  tr_real_value(calls[TR_BASE]), tr_real_value(calls[TR_NEW]), tr_text_value(both),
                  counts_alike ? tr_integer_value(by_calls) : TR_NULL,
                  counts_alike ? tr_integer_value(difference - by_calls) : TR_NULL,
                  tr_words_value(cause_of(change, by_calls))),
        more);
}

static void add_change(struct tr_report *report, struct tr_table *table, struct tr_value name,
                       const struct tr_change *change, struct tr_values more) {
    add_counted_change(report, table, name, change, true, more);
}

static struct tr_value text_value(const struct tr_diff_view *view, uint32_t id) {
    return tr_optional_text(tr_pool_text(view->sides->texts, id));
}

struct tr_str tr_describe_change(struct tr_report *report, const struct tr_change *change) {
    struct tr_value growth = tr_integer_value(tr_time_change(change));
    struct tr_value percent = tr_percent_value(growth.integer, change->time[TR_BASE]);
    struct tr_buf text = {0};
    tr_buf_printf(&text, "%s to %s: ", tr_format_time(change->time[TR_BASE]).text,
                  tr_format_time(change->time[TR_NEW]).text);
    tr_append_for_people(&text, TR_TIME_CHANGE, growth);
    if (percent.present) {
        tr_buf_puts(&text, " (");
        tr_append_for_people(&text, TR_PERCENT_CHANGE, percent);
        tr_buf_putc(&text, ')');
    }
    return tr_report_take(report, &text);
}

/* Adds the op at `change` with the rows that follow it, and returns the next op. */
static const struct tr_change *add_op(struct tr_report *report, const struct listing *listing,
                                      const struct tr_diff_view *view, const struct tr_change *op) {
    const struct tr_change *end = listing->diff->changes.items + listing->diff->changes.count,
                           *change = op + 1;
    struct tr_table *kernels = TR_TABLE_NEW(report, kernel_columns),
                    *variants = TR_TABLE_NEW(report, variant_columns);
    for (; change < end && change->key.kind != TR_OP_ENTRY; change++) {
        const uint32_t *texts = change->key.texts.arrays;
        struct tr_value other = text_value(view, change->counterpart);
        if (change->key.kind == TR_KERNEL_ENTRY)
            add_change(report, kernels, tr_text_value(tr_pool_text(view->sides->texts, texts[0])),
                       change,
                       TR_VALUES(change->present[TR_NEW] ? other : TR_NULL,
                                 change->present[TR_NEW] ? TR_NULL : other));
        else
            add_change(report, variants, text_value(view, texts[TR_DIMS]), change,
                       TR_VALUES(text_value(view, texts[TR_TYPES]),
                                 text_value(view, texts[TR_STRIDES]),
                                 text_value(view, texts[TR_SCALARS])));
    }
    struct tr_str name = tr_pool_text(view->sides->texts, op->key.op);
    if (!listing->chosen || op == listing->chosen)
        add_counted_change(
            report, listing->table,
            tr_text_value(op->key.unattributed
                              ? tr_report_printf(report, "(unattributed: %s)", name.data)
                              : name),
            op, listing->by <= TR_BY_KERNEL,
            TR_VALUES(tr_table_value(kernels), tr_table_value(variants)));
    return change;
}

static struct listing list_changes(struct tr_report *report, const struct tr_diff_view *view,
                                   struct listing listing) {
    const struct tr_diff *diff = listing.diff;
    listing.table = TR_TABLE_NEW(report, op_columns);
    tr_table_retitle(report, listing.table, "name", tr_view_title(listing.by));
    for (size_t i = 0; i < diff->changes.count;)
        i = (size_t)(add_op(report, &listing, view, &diff->changes.items[i]) - diff->changes.items);
    return listing;
}

static bool has_dims(struct tr_report *report, const struct tr_table *variants) {
    for (size_t i = 0; variants && i < variants->row_count; i++) {
        if (tr_cell(report, variants, i, "input_dims").present)
            return true;
    }
    return false;
}

static void show_details(struct tr_report *report, const struct listing *listing, size_t row) {
    const struct tr_table *variants = tr_cell(report, listing->table, row, "variants").table;
    struct tr_top top = {listing->chosen ? SIZE_MAX : TOP_ROWS, "kernel",
                         listing->by == TR_BY_OP ? "--op shows all" : "the JSON has all"};
    tr_report_say(report, TR_HEADING, TR_STR(""),
                  tr_value_text(tr_cell(report, listing->table, row, "name")));
    const struct tr_table *kernels = tr_cell(report, listing->table, row, "kernels").table;
    if (listing->chosen)
        tr_report_rows(report, kernels, SIZE_MAX);
    else
        tr_show_kernels(report, kernels, top);
    if (has_dims(report, variants))
        tr_show_top(report, variants, top.limit, "variant", top.where);
}

static void show_listing(struct tr_report *report, const struct tr_diff_view *view,
                         const struct listing *listing) {
    const struct tr_table *rows = listing->table;
    const char *noun = tr_view_by_name(listing->by);
    double all = 0;
    size_t shown = 0;
    for (size_t i = 0; i < rows->row_count; i++)
        all += (double)llabs(tr_cell(report, rows, i, "change_us").integer);
    for (; shown < rows->row_count; shown++) {
        double size = (double)llabs(tr_cell(report, rows, shown, "change_us").integer);
        if (!listing->chosen && (size == 0 || 100 * size < view->threshold * all))
            break;
    }
    if (listing->by != TR_BY_OP && all > 0) /* a change is often spread over many layers */
        shown = TR_MAX(shown, TR_MIN(rows->row_count, (size_t)TOP_OPS));
    tr_report_heading(
        report, listing->by == TR_BY_OP
                    ? "Ops, by the size of their change"
                    : tr_report_printf(report, "By %s, and by the size of the change", noun).data);
    struct tr_top top = {
        shown, listing->by == TR_BY_OP ? "op" : "row",
        tr_report_printf(report, "each has under %g%% of the changes, or none", view->threshold)
            .data};
    if (shown && listing->by == TR_BY_KERNEL)
        tr_show_kernels(report, rows, top);
    else if (shown)
        tr_show_top(report, rows, top.limit, top.noun, top.where);
    else if (all > 0)
        tr_report_note(report, "No %s has %g%% of the changes.", noun, view->threshold);
    else
        tr_report_note(report, "No %s's GPU time changed.", noun);
    if (listing->by > TR_BY_ROOT && shown)
        tr_report_note(report, "Calls counts GPU events here.");
    for (size_t i = 0; listing->by != TR_BY_KERNEL && i < shown && i < TOP_OPS; i++)
        show_details(report, listing, i);
}

/* People see the groups in place of the ops, unless they chose an op too. */
static void add_groups(struct tr_report *report, const struct tr_diff_view *view) {
    const struct tr_group_diff *groups = view->groups;
    tr_report_field(report, &own_fields, "by",
                    tr_words_value(groups ? tr_view_by_name(groups->by) : NULL));
    if (!groups) {
        tr_report_field(report, &own_fields, "groups", TR_NULL);
        return;
    }
    struct listing listing =
        list_changes(report, view, (struct listing){.diff = &groups->diff, .by = groups->by});
    if (!report->failed)
        show_listing(report, view, &listing);
    tr_report_table(report, &own_fields, "groups", listing.table);
}

static void add_sources(struct tr_report *report, const struct tr_diff_view *view) {
    struct tr_table *sources = TR_TABLE_NEW(report, source_columns);
    for (size_t side = 0; side < TR_SIDES; side++) {
        const struct tr_op_totals *totals = &view->sides[side];
        struct tr_str devices = tr_pool_text(
            totals->texts, totals->sources.count ? totals->sources.items[0].devices : 0);
        TR_TABLE_ADD(report, sources, tr_words_value(side ? "new" : "base"),
                     tr_words_value(totals->path), tr_integer_value(totals->total.time),
                     tr_count_value(totals->total.launches), tr_integer_value(totals->steps),
                     tr_optional_text(tr_str_take(&devices, *TR_JOINT)));
        if (report->status != TR_PARTIAL &&
            (totals->partial || !(totals->total.launches || totals->memory.bytes))) {
            report->status = totals->partial ? TR_PARTIAL : TR_SKIPPED;
            report->reason =
                tr_report_printf(report, "%s %s", totals->path,
                                 totals->partial ? "is partial"
                                                 : "has no kernels, copies or memsets that tracer "
                                                   "recognizes; analyze says what it saw");
        }
    }
    struct tr_value selected[TR_SELECTIONS];
    for (size_t i = 0; i < TR_SELECTIONS; i++)
        selected[i] =
            text_value(view, i == TR_SELECTED_OP && view->chosen ? view->chosen->key.op
                                                                 : view->sides->selection[i]);
    tr_report_field(report, &own_fields, "sources", tr_table_value(sources));
    tr_report_field(report, &own_fields, "selection",
                    tr_table_value(tr_selection_record(report, selected)));
    tr_report_field(report, &own_fields, "per_step", tr_integer_value(view->per_step));
    tr_report_rows(report, sources, SIZE_MAX);
}

static void show_answer(struct tr_report *report, const struct tr_diff_view *view) {
    struct tr_change step = tr_step_change(view->steps);
    if (view->steps->is_known)
        tr_report_answer(report, "The mean step went from %s. %s.",
                         tr_describe_change(report, &step).data,
                         tr_describe_noise(report, view->steps).data);
    else if (report->status != TR_SKIPPED)
        tr_report_answer(report, "GPU time%s went from %s.", view->per_step ? " for one step" : "",
                         tr_describe_change(report, &view->diff->total).data);
}

void tr_view_diff(struct tr_report *report, const struct tr_diff_view *view) {
    const struct tr_diff *diff = view->diff;
    struct tr_table *total = TR_TABLE_NEW(report, total_columns);
    report->command = tr_diff_outline.command;
    tr_report_say(report, TR_TITLE, TR_STR("tracer diff"), TR_STR(""));
    add_sources(report, view);
    tr_view_status(report);
    tr_view_memory_diff(report, view->sides);
    const struct tr_table *batches = tr_view_mix(report, view);
    struct tr_step_tables step_tables = tr_view_step_diff(report, view);
    add_change(report, total, tr_words_value("total"), &diff->total, (struct tr_values){0});
    show_answer(report, view);
    tr_report_heading(report, view->per_step ? "Total GPU time, for one step" : "Total GPU time");
    tr_report_note(report, "%s.", tr_describe_change(report, &diff->total).data);
    add_groups(report, view);
    struct listing listing = list_changes(
        report, view, (struct listing){.diff = diff, .by = TR_BY_OP, .chosen = view->chosen});
    const struct tr_table *ops = listing.table;
    if (!report->failed && (!view->groups || view->chosen) && !view->sides[TR_BASE].lacks_ops &&
        !view->sides[TR_NEW].lacks_ops)
        show_listing(report, view, &listing);
    tr_report_field(report, &own_fields, "total", tr_table_value(total));
    tr_report_table(report, &own_fields, "ops", ops);
    tr_report_child_sheet(report, "kernels", ops, "op", "kernels");
    tr_report_child_sheet(report, "variants", ops, "op", "variants");
    tr_add_step_sheets(report, step_tables);
    tr_report_sheet(report, "batches", batches);
}
