#include "tracer/views/analyze.h"

#include "tracer/report/format.h"
#include "tracer/views/gate.h"
#include "tracer/views/kernel_rows.h"
#include "tracer/views/modules.h"
#include "tracer/views/op_rows.h"
#include "tracer/views/overview.h"
#include "tracer/views/phases.h"
#include "tracer/views/work_tables.h"

enum {
    TOP_FEW = 3,
    MOST_CALL_SITES = 12
};

static const struct tr_column fields[] = {
    {"by", NULL, TR_WORDS, "What --by chose"},
    {"groups", NULL, TR_TABLE, "The total, as --by groups it", &tr_group_columns,
     .is_optional = true},
    {"modules", NULL, TR_TABLE, "With --by module, the tree: each module before those within it",
     &tr_module_columns, .is_optional = true},
    {"recomputed", NULL, TR_RECORD,
     "With --by module or phase, the forward work that ran again in the backward pass",
     &tr_recomputed_columns},
};
static const struct tr_columns own_fields = TR_COLUMNS(fields);

const struct tr_outline tr_analyze_outline = {
    .command = "analyze",
    .always = TR_FIELD_GROUPS(&tr_overview_fields, &own_fields, &tr_op_fields,
                              &tr_unattributed_fields, &tr_gate_fields),
};

static bool is_regrouped(const struct tr_analyze_view *view) {
    return view->regrouping && view->regrouping->by != TR_BY_OP;
}

static bool is_shown(const struct tr_analyze_view *view, const struct tr_group *group) {
    return group == view->reason || (view->focus && group == view->focus->own) ||
           100 * (double)group->tally.time >=
               view->threshold * (double)view->study->ranking.total.time;
}

static void show_ranking(struct tr_report *report, const struct tr_analyze_view *view) {
    enum tr_view_by by = view->regrouping ? view->regrouping->by : TR_BY_OP;
    const struct tr_ranking *ranking =
        is_regrouped(view) ? &view->regrouping->ranking : &view->study->ranking;
    struct tr_table *table = tr_group_table_new(report, tr_view_title(by));
    struct tr_group rest = {0};
    size_t folded = 0;
    for (size_t i = 0; i < ranking->groups.count; i++) {
        const struct tr_group *group = &ranking->groups.items[i];
        if (by == TR_BY_PHASE || is_shown(view, group)) {
            tr_group_table_add(report, table, view->study, group, NULL, NULL);
        } else {
            tr_tally_add(&rest.tally, &group->tally);
            rest.calls += group->calls;
            folded++;
        }
    }
    rest.name = tr_report_printf(report, "(%s more, each under %g%%)", tr_format_count(folded).text,
                                 view->threshold);
    if (folded)
        tr_group_table_add(report, table, view->study, &rest, NULL, NULL);
    tr_report_heading(report, tr_report_printf(report, "%s by %s",
                                               by == TR_BY_MODULE ? "Own GPU time" : "GPU time",
                                               tr_view_by_name(by))
                                  .data);
    report->place.only = view->focus || view->reason ? TR_ANYWHERE : TR_ON_PAPER;
    if (by == TR_BY_KERNEL)
        tr_show_kernels(report, table, (struct tr_top){SIZE_MAX, "kernel", ""});
    else
        tr_report_rows(report, table, SIZE_MAX);
    report->place.only = TR_ANYWHERE;
}

/* A tree of one row would say nothing new. */
static void show_rankings(struct tr_report *report, const struct tr_analyze_view *view) {
    if (view->modules && view->modules->count > 1)
        tr_show_module_tree(report, view->study, view->modules, view->threshold);
    show_ranking(report, view);
    if (view->regrouping && view->regrouping->by == TR_BY_PHASE)
        tr_explain_phases(report, &view->regrouping->ranking);
    if (view->regrouping)
        tr_show_recomputation(report, view->regrouping);
}

static void show_answer(struct tr_report *report, const struct tr_study *study) {
    const struct tr_group *top = study->ranking.groups.items;
    tr_report_say(report, TR_ANSWER,
                  tr_report_printf(report, "The largest part of the GPU's %s, %s, belongs to ",
                                   tr_format_time(study->ranking.total.time).text,
                                   tr_format_percent(tr_share_value(study, top->tally.time)).text),
                  tr_group_title(report, top));
}

static bool any_texts(const struct tr_ranking *ranking) {
    for (size_t i = 0; i < ranking->groups.count; i++) {
        if (tr_variants_have_texts(&ranking->groups.items[i]))
            return true;
    }
    return !ranking->variants.count;
}

static void show_hints(struct tr_report *report, const struct tr_analyze_view *view) {
    const struct tr_study *study = view->study;
    if (!study->trace.traits.has_framework_ops)
        return;
    if (!any_texts(&study->ranking) && !study->replayed.inferred_launches)
        tr_report_note(report,
                       "No shapes were recorded; profile with record_shapes=True to get them.");
    if ((view->origins || view->modules) && study->origins.count &&
        !tr_records_python(&study->trace) && !study->replayed.inferred_launches)
        tr_report_note(report,
                       "No Python frames were recorded; profile with with_stack=True to get them.");
    tr_view_replay_hint(report, study);
}

static void show_heading(struct tr_report *report, const struct tr_study *study,
                         const struct tr_group *group) {
    struct tr_str lead = tr_report_printf(
        report, "%s ", tr_format_percent(tr_share_value(study, group->tally.time)).text);
    tr_report_say(report, TR_HEADING, lead, tr_group_title(report, group));
}

static void show_group(struct tr_report *report, const struct tr_analyze_view *view,
                       const struct tr_group *group, const struct tr_op_tables *tables,
                       const char *where) {
    size_t limit = group == view->reason ? SIZE_MAX : TOP_FEW;
    show_heading(report, view->study, group);
    if (group->reason != TR_ATTRIBUTED)
        tr_report_note(report, "%s", tr_explain_reason(group->reason));
    if (group == view->reason)
        tr_report_rows(report, tables->kernels, SIZE_MAX);
    else
        tr_show_kernels(report, tables->kernels, (struct tr_top){limit, "kernel", where});
    if (tr_variants_have_texts(group))
        tr_show_top(report, tables->variants, limit, "variant", where);
    if (group == view->reason)
        tr_show_kernel_sets(report, group);
}

static void show_focus(struct tr_report *report, const struct tr_analyze_view *view,
                       const struct tr_op_tables *tables) {
    const struct tr_focus *focus = view->focus;
    const struct tr_group *shown = focus->own ? focus->own : tr_focus_group(focus);
    tr_report_say(report, TR_HEADING, TR_STR(""), shown->name);
    tr_show_focus_times(report, view->study, focus);
    tr_show_focus_context(report, focus, tables, MOST_CALL_SITES);
    tr_report_rows(report, focus->own ? tables->kernels : tables->inclusive_kernels, SIZE_MAX);
    if (tr_variants_have_texts(shown))
        tr_report_rows(report, focus->own ? tables->variants : tables->inclusive_variants,
                       SIZE_MAX);
    tr_show_kernel_sets(report, shown);
}

static void add_regrouping(struct tr_report *report, const struct tr_analyze_view *view) {
    const struct tr_regrouping *regrouping = view->regrouping;
    const struct tr_table *table = regrouping
                                       ? tr_group_table(report, view->study, &regrouping->ranking,
                                                        tr_view_title(regrouping->by))
                                       : NULL;
    tr_report_field(report, &own_fields, "by",
                    tr_words_value(regrouping ? tr_view_by_name(regrouping->by) : NULL));
    tr_report_field(report, &own_fields, "groups", tr_table_value(table));
    const struct tr_table *modules =
        view->modules ? tr_module_table(report, view->study, view->modules) : NULL;
    tr_report_field(report, &own_fields, "modules", tr_table_value(modules));
    tr_report_field(report, &own_fields, "recomputed", tr_recomputed_value(report, regrouping));
    if (!table)
        return;
    tr_report_sheet(report, "groups", table);
    if (modules)
        tr_report_sheet(report, "modules", modules);
    if (is_regrouped(view) && report->place.only)
        tr_chart_ranking(report, view->study, table);
    bool detailed =
        is_regrouped(view) && regrouping->by != TR_BY_KERNEL && !view->focus && !view->reason;
    for (size_t i = 0; detailed && i < table->row_count; i++) {
        struct tr_op_tables tables = {.kernels = tr_cell(report, table, i, "kernels").table,
                                      .variants = tr_cell(report, table, i, "variants").table};
        if (is_shown(view, &regrouping->ranking.groups.items[i]))
            show_group(report, view, &regrouping->ranking.groups.items[i], &tables,
                       "the JSON has all");
    }
}

/* `ops` for JSON, and the same with the unattributed rows for CSV. */
struct lists {
    struct tr_table *ops, *ranking;
};

static void add_focus(struct tr_report *report, const struct tr_analyze_view *view,
                      const struct lists *lists) {
    const struct tr_focus *focus = view->focus;
    struct tr_op_tables tables = tr_focus_tables(report, view->study, focus);
    struct tr_group own = tr_own_group(focus);
    tr_op_table_add(report, lists->ops, view->study, &own, &tables, focus);
    tr_group_table_add(report, lists->ranking, view->study, &own, tables.kernels, tables.variants);
    for (size_t i = 0; !focus->own && !report->failed && i < tables.children->row_count; i++)
        tr_table_add(report, lists->ranking, tr_table_row(tables.children, i),
                     tables.children->column_count);
    show_focus(report, view, &tables);
}

static void add_group(struct tr_report *report, const struct tr_analyze_view *view,
                      const struct lists *lists, size_t index) {
    const struct tr_study *study = view->study;
    const struct tr_group *group = &study->ranking.groups.items[index];
    const struct tr_group *origins = view->origins ? &view->origins->groups.items[index] : NULL;
    bool wanted = view->reason ? group == view->reason : !view->focus;
    if (!wanted)
        return;
    struct tr_op_tables tables = tr_op_tables_of(report, study, group, origins);
    if (group->reason == TR_ATTRIBUTED)
        tr_op_table_add(report, lists->ops, study, group, &tables, NULL);

    tr_group_table_add(report, lists->ranking, study, group, tables.kernels, tables.variants);
    if (!is_shown(view, group) || (is_regrouped(view) && !view->reason))
        return;
    show_group(report, view, group, &tables, "--op shows all");
    if (origins && tr_variants_have_texts(origins))
        tr_show_top(report, tables.call_sites, TOP_FEW, "call site", "--op shows more");
}

static void add_ops(struct tr_report *report, const struct tr_analyze_view *view) {
    const struct tr_study *study = view->study;
    struct lists lists = {tr_op_table_new(report), tr_group_table_new(report, "Op")};
    if (view->focus)
        add_focus(report, view, &lists);
    for (size_t i = 0; i < study->ranking.groups.count; i++)
        add_group(report, view, &lists, i);
    if (!is_regrouped(view) && report->place.only)
        tr_chart_ranking(report, study, lists.ranking);
    tr_report_field(report, &tr_op_fields, "ops", tr_table_value(lists.ops));
    tr_report_field(report, &tr_unattributed_fields, "unattributed",
                    tr_table_value(tr_unattributed_table(report, study)));
    tr_report_sheet(report, "ops", lists.ranking);
    tr_report_child_sheet(report, "kernels", lists.ranking, "op", "kernels");
    tr_report_child_sheet(report, "variants", lists.ranking, "op", "variants");
}

void tr_view_analyze(struct tr_report *report, const struct tr_analyze_view *view) {
    const struct tr_study *study = view->study;
    const struct tr_group *chosen = view->focus ? tr_focus_group(view->focus) : view->reason;
    report->command = tr_analyze_outline.command;
    tr_view_source(report, study);
    if (view->failure) {
        report->status = TR_FAILURE;
        report->reason = tr_str_of(view->failure);
    }
    tr_view_selection(report, study, chosen ? tr_text_value(chosen->name) : TR_NULL);
    tr_report_say(report, TR_TITLE, TR_STR("tracer analyze"), TR_STR(""));
    tr_view_header(report, study);
    tr_view_status(report);
    if (study->ranking.groups.count) {
        show_answer(report, study);
        show_rankings(report, view);
        show_hints(report, view);
    }
    /* On a screen, the ranking's rows open to what paper shows below it. */
    report->place.only = view->focus || view->reason ? TR_ANYWHERE : TR_ON_PAPER;
    add_regrouping(report, view);
    add_ops(report, view);
    report->place.only = TR_ANYWHERE;
}
