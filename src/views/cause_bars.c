#include "cause_bars.h"

static const struct tr_column columns[] = {
    {NULL, "Bar", TR_WORDS, "Whose time it is"},
    {NULL, "Cause", TR_WORDS, "What the GPU does, or why it idles"},
    {NULL, "Time", TR_TIME, "With that cause"},
    {NULL, "Colour", TR_NUMBER, "The cause's"},
};

struct tr_str tr_cause_label(struct tr_report *report, enum tr_cause cause) {
    return cause <= TR_CAUSE_COPY ? tr_str_of(tr_cause_title(cause))
                                  : tr_report_printf(report, "idle: %s", tr_cause_title(cause));
}

struct tr_table *tr_cause_bars_new(struct tr_report *report) {
    return TR_TABLE_NEW(report, columns);
}

void tr_add_cause_bar(struct tr_report *report, struct tr_table *bars, struct tr_str name,
                      const int64_t *causes, size_t steps) {
    for (enum tr_cause cause = 0; cause < TR_CAUSES; cause++) {
        if (causes[cause])
            TR_TABLE_ADD(report, bars, tr_text_value(name),
                         tr_text_value(tr_cause_label(report, cause)),
                         tr_mean_value(causes[cause], steps), tr_count_value(cause));
    }
}
