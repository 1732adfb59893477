/* The peaks that `diff --metric memory` compares. */
#include "tracer/report/format.h"
#include "tracer/views/diff.h"

static const struct tr_column peak_columns[] = {
    {"base_bytes", "Base", TR_BYTES, "The highest peak of any device, before"},
    {"new_bytes", "New", TR_BYTES, "Likewise after"},
    {"change_bytes", "Change", TR_BYTES, "New less base"},
    {"change_percent", "%", TR_PERCENT_CHANGE, "Of the base"},
};

static const struct tr_column fields[] = {
    {"memory", NULL, TR_RECORD, "With --metric memory, the peak allocated; null if a side has none",
     TR_COLUMNS_OF(peak_columns)},
};
const struct tr_columns tr_memory_diff_fields = TR_COLUMNS(fields);

struct tr_str tr_describe_peak_lack(struct tr_report *report, const struct tr_op_totals *sides) {
    for (size_t side = 0; side < TR_SIDES; side++) {
        const struct tr_memory_peak *peak = &sides[side].memory;
        if (peak->is_doubtful || !peak->bytes)
            return tr_report_printf(
                report, "%s %s", sides[side].path,
                peak->is_doubtful ? "lacks the allocator's totals or some of its events"
                : sides[side].saved
                    ? "holds no peak; save one with 'tracer memory --json'"
                    : "has no memory events of a device; record with profile_memory=True");
    }
    return TR_STR("");
}

void tr_view_memory_diff(struct tr_report *report, const struct tr_op_totals *sides) {
    int64_t base = sides[TR_BASE].memory.bytes, new = sides[TR_NEW].memory.bytes;
    struct tr_table *record = NULL;
    if (sides->memory.is_wanted && !tr_describe_peak_lack(report, sides).size) {
        record = TR_RECORD_NEW(report, peak_columns, tr_integer_value(base), tr_integer_value(new),
                               tr_integer_value(new - base), tr_percent_value(new - base, base));
        tr_report_heading(report, "Peak of allocated memory");
        tr_report_rows(report, record, 1);
        tr_report_note(report, "'tracer memory' shows what was alive at each peak.");
    } else if (sides->memory.is_wanted) {
        tr_report_note(report, "Memory is not compared: %s.",
                       tr_describe_peak_lack(report, sides).data);
    }
    tr_report_field(report, &tr_memory_diff_fields, "memory", tr_table_value(record));
}
