#include "roofline_tables.h"

#include "ticket_parts.h"

static const struct tr_column peak_columns[] = {
    {"name", NULL, TR_WORDS, "Its key in a peaks file"},
    {"value", NULL, TR_REAL, "In the key's unit"},
};

static const struct tr_column roof_columns[] = {
    {"name", NULL, TR_NAME, "The built-in device, or the peaks file"},
    {"chosen_by", NULL, TR_WORDS, "deviceProperties, --gpu or --peaks"},
    {"second_hand", NULL, TR_FLAG,
     "Whether the figures are datasheet ones as third parties quote them"},
    {"peaks", NULL, TR_TABLE, "The peaks that are known", TR_COLUMNS_OF(peak_columns)},
    {"partitions", NULL, TR_COUNTED,
     "The peaks are those of one of so many equal parts of the device"},
    {"achievable", NULL, TR_TABLE, "The best measured rates that are published",
     TR_COLUMNS_OF(peak_columns)},
    {"achieved_by", NULL, TR_WORDS, "Who published those"},
};

static const struct tr_column ticket_columns[] = {
    {"variant", "Variant", TR_NUMBER, "Its place by time, from 1"},
    {NULL, "FLOPs", TR_COUNTED, "In one call"},
    {NULL, "Bytes", TR_COUNTED, "In one call"},
    TR_ROOFLINE_COLUMNS,
};

static const struct tr_column roof_fields[] = {
    {"roof", NULL, TR_RECORD, "The peaks that rooflines are held against",
     TR_COLUMNS_OF(roof_columns)},
};
const struct tr_columns tr_roof_fields = TR_COLUMNS(roof_fields);
static const struct tr_column ticket_fields[] = {
    {"derived_roofline", NULL, TR_TABLE, "Figures derived from the shapes",
     TR_COLUMNS_OF(ticket_columns)},
};
const struct tr_columns tr_ticket_roofline_fields = TR_COLUMNS(ticket_fields);

const char *tr_basis_words(enum tr_basis basis) {
    static const char *const words[TR_BASES] = {NULL, "estimate", "at most", "at least"};
    return words[basis];
}

static struct tr_value note_on(struct tr_report *report, const struct tr_roofline *roofline) {
    static const char *const bases[TR_BASES] = {"", "An estimate. ", "An upper bound. ",
                                                "A lower bound. "};
    static const char *const excuses[] = {
        [TR_FITS_CACHE] = "the cache can hold what memory could not have delivered",
        [TR_PROBABLY_TF32] = "it probably runs in TF32, though no kernel's name says so",
        [TR_SHARES_MEMORY] = "a partition can draw more than its share of the bandwidth",
        [TR_UNEXPLAINED] = "the model or the peaks must be off"};
    const struct tr_cost *cost = &roofline->cost;
    struct tr_buf note = {0};
    if (!cost->basis && !cost->assumptions[0] && !cost->lacks && !roofline->excuse)
        return TR_NULL;
    if (roofline->excuse == TR_WITHDRAWN)
        tr_buf_printf(&note, "The model is withdrawn, since it gives %.0f%% of the device's peak. ",
                      100 * roofline->share);
    else
        tr_buf_puts(&note, cost->model ? bases[cost->basis] : "");
    for (size_t i = 0; i < TR_COUNT(cost->assumptions) && cost->assumptions[i]; i++)
        tr_buf_printf(&note, "%s%s ", cost->assumptions[i],
                      tr_str_ends_with(tr_str_of(cost->assumptions[i]), ".") ? "" : ".");
    if (cost->lacks)
        tr_buf_printf(&note, "%s. ", cost->lacks);
    if (roofline->excuse > TR_WITHDRAWN)
        tr_buf_printf(&note, "It is above its roof: %s. ", excuses[roofline->excuse]);
    struct tr_value value =
        tr_optional_text(tr_report_copy(report, tr_str_trim(tr_buf_text(&note))));
    report->failed |= note.failed;
    tr_buf_free(&note);
    return value;
}

struct tr_roofline_values tr_roofline_values(struct tr_report *report,
                                             const struct tr_roofline *roofline) {
    const struct tr_cost *cost = &roofline->cost;
    struct tr_roofline_values values = {.note = note_on(report, roofline)};
    if (!cost->model)
        return values;
    values.model = tr_words_value(cost->model);
    values.basis = tr_words_value(tr_basis_name(cost->basis));
    values.calls = tr_count_value(roofline->calls);
    values.flops = tr_integer_value((int64_t)(cost->flops + 0.5));
    values.bytes = tr_integer_value((int64_t)(cost->bytes + 0.5));
    values.flops_per_byte = tr_real_value(cost->flops / cost->bytes);
    values.words = tr_words_value(tr_basis_words(cost->basis));
    if (roofline->seconds > 0) {
        values.tflops = tr_real_value(cost->flops / roofline->seconds / 1e12);
        values.gb_per_s = tr_real_value(cost->bytes / roofline->seconds / 1e9);
    }
    if (roofline->bound) {
        values.percent = tr_real_value(100 * roofline->share);
        values.achievable = tr_real_value(100 * roofline->achievable_share);
        values.bound = tr_words_value(roofline->bound);
        values.above_roof = tr_integer_value(roofline->share > 1);
        const char *mark = roofline->share > 1 ? "ABOVE ROOF" : tr_basis_words(cost->basis);
        values.words =
            mark ? tr_text_value(tr_report_printf(report, "%s, %s", roofline->bound, mark))
                 : values.bound;
    }
    values.flops.is_uncertain = values.bytes.is_uncertain = values.flops_per_byte.is_uncertain =
        values.tflops.is_uncertain = values.gb_per_s.is_uncertain = values.percent.is_uncertain =
            cost->basis != TR_EXACT;
    return values;
}

void tr_show_model_notes(struct tr_report *report, const struct tr_table *table, size_t rows) {
    enum {
        MOST_NOTES = 4
    };
    struct tr_str shown[MOST_NOTES];
    size_t count = 0;
    for (size_t row = 0; table && row < TR_MIN(rows, table->row_count) && count < MOST_NOTES;
         row++) {
        struct tr_str note = tr_value_text(tr_cell(report, table, row, "model_note"));
        bool is_new = note.size > 0;
        for (size_t i = 0; i < count; i++)
            is_new &= !tr_str_equal(shown[i], note);
        if (is_new)
            tr_report_say(report, TR_NOTE, TR_STR(""), shown[count++] = note);
    }
}

static struct tr_table *peak_table(struct tr_report *report, const double *peaks) {
    struct tr_table *table = TR_TABLE_NEW(report, peak_columns);
    for (unsigned peak = 0; peak < TR_PEAKS; peak++) {
        if (peaks[peak] > 0)
            TR_TABLE_ADD(report, table, tr_words_value(tr_peak_key((enum tr_peak)peak)),
                         tr_real_value(peaks[peak]));
    }
    return table;
}

void tr_view_roof(struct tr_report *report, const struct tr_roof *roof) {
    struct tr_table *record = NULL;
    if (roof->name) {
        const struct tr_table *achievable = peak_table(report, roof->achievable);
        const char *by = achievable && achievable->row_count ? roof->achieved_by : NULL;
        record = TR_RECORD_NEW(report, roof_columns, tr_words_value(roof->name),
                               tr_words_value(roof->origin), tr_integer_value(roof->second_hand),
                               tr_table_value(peak_table(report, roof->peaks)),
                               tr_integer_value(TR_MAX(roof->partitions, 1)),
                               tr_table_value(achievable), tr_words_value(by));
        struct tr_str part = roof->partitions > 1
                                 ? tr_report_printf(report, "1/%d of ", roof->partitions)
                                 : TR_STR("");
        struct tr_str reach =
            by ? tr_report_printf(report,
                                  " Its achievable peaks are the best rates that %s measured.", by)
               : tr_str_of(strcmp(roof->origin, "--peaks")
                               ? " Real kernels do not reach datasheet peaks."
                               : "");
        tr_report_note(report, "Roof: %.*s%s, by %s%s.%.*s", TR_STR_ARGS(part), roof->name,
                       roof->origin, roof->second_hand ? "; second-hand figures" : "",
                       TR_STR_ARGS(reach));
    } else {
        tr_report_note(report, "The device is unknown or ambiguous, so there are rates but no "
                               "roof; --gpu or --peaks gives one.");
    }
    tr_report_field(report, &tr_roof_fields, "roof", tr_table_value(record));
}

static bool add_variant(struct tr_report *report, struct tr_table *table,
                        const struct tr_ticket_view *view, const struct tr_roofline *rooflines,
                        size_t index) {
    const struct tr_group *own = view->focus->own;
    const struct tr_shapes *shapes = &tr_focus_group(view->focus)->variants[index].shapes;
    struct tr_roofline roofline = {0};
    for (size_t i = 0; rooflines && i < own->variant_count; i++) {
        if (memcmp(&own->variants[i].shapes, shapes, sizeof *shapes) == 0)
            roofline = rooflines[own->variants + i - view->study->ranking.variants.items];
    }
    struct tr_roofline_values values = tr_roofline_values(report, &roofline);
    TR_TABLE_ADD(report, table, tr_count_value(index + 1), values.flops, values.bytes,
                 TR_ROOFLINE_VALUES(values));
    return roofline.cost.model != NULL;
}

void tr_view_ticket_roofline(struct tr_report *report, const struct tr_ticket_view *view) {
    enum {
        MOST_VARIANTS = 1000,
        MOST_SHOWN = 20
    };
    if (!view->roof)
        return;
    struct tr_table *table = TR_TABLE_NEW(report, ticket_columns);
    bool modelled = false;
    const struct tr_group *own = view->focus ? view->focus->own : NULL;
    struct tr_roofline *rooflines =
        own ? tr_find_rooflines(view->study, view->models, view->roof, own) : NULL;
    report->failed |= own && !rooflines;
    for (size_t i = 0;
         view->focus && i < tr_focus_group(view->focus)->variant_count && i < MOST_VARIANTS; i++)
        modelled |= add_variant(report, table, view, rooflines, i);
    free(rooflines);
    tr_report_heading(report, "Roofline (derived)");
    tr_report_note(report, "%s",
                   modelled ? "These figures are derived from the shapes by a model in which each "
                              "tensor moves once. "
                              "They are held against the op's own time."
                            : "tracer has no model of this op, or an argument that the model needs "
                              "was not recorded.");
    if (modelled)
        tr_report_rows(report, table, MOST_SHOWN);
    tr_show_model_notes(report, table, MOST_SHOWN);
    tr_view_roof(report, view->roof);
    tr_report_field(report, &tr_ticket_roofline_fields, "derived_roofline", tr_table_value(table));
}
