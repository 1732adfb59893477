/* The headers of unitrace's tables, which say what each column is. */
#include "../unitrace/timeline_line.h"
#include "unitrace.h"

static bool mentions(struct tr_str line, const char *part) {
    return tr_str_contains_nocase(line, tr_str_of(part));
}

static bool opens_with(struct tr_str line, const char *titles) {
    char separator = tr_csv_separator(line);
    return tr_str_is_among_nocase(tr_unquoted(tr_str_take(&line, separator)), titles);
}

static enum tr_unitrace_table table_of(struct tr_str line) {
    if (opens_with(line, "Function"))
        return mentions(line, "Time (ns)") && mentions(line, "Calls") ? HOST_CALLS : NO_TABLE;
    if (!opens_with(line, "Kernel IP[Address]"))
        return NO_TABLE;
    return mentions(line, "IP[Address]")           ? STALLS
           : mentions(line, "GpuTime")             ? METRICS
           : mentions(line, "Time (ns)")           ? TIMING
           : mentions(line, "Number of Arguments") ? PROPERTIES
           : tr_has_title(line, "GlobalInstanceId") || tr_has_title(line, "KernelId")
               ? SECTION_LABEL
               : NO_TABLE;
}

bool tr_is_rearranged_header(struct tr_str line) {
    return !tr_str_find(line, "[SIMD") &&
           (tr_has_title(line, "GpuTime[ns]") || tr_has_title(line, "IP[Address]") ||
            tr_has_title(line, "Number of Arguments") ||
            (tr_has_title(line, "Time (ns)") && tr_has_title(line, "Kernel")));
}

bool tr_is_unitrace_header(struct tr_str line) {
    struct tr_timeline_line launch;
    return table_of(line) != NO_TABLE || tr_is_rearranged_header(line) ||
           tr_parse_timeline_line(line, &launch);
}

static unsigned stall_role(struct tr_str title) {
    char joined[64]; /* "Sbid Stall" is "SbidStall" */
    struct tr_str name = {joined, 0};
    for (size_t i = 0; i < title.size && name.size < sizeof joined; i++) {
        if (title.data[i] != ' ' && title.data[i] != '_')
            joined[name.size++] = title.data[i];
    }
    unsigned stall = 0;
    bool ends_with_stall =
        name.size >= 5 && tr_str_is_nocase(tr_str_after(name, name.size - 5), "Stall");
    while (stall < TR_STALL_OTHER && !tr_str_is_nocase(name, tr_sampled_stall_names[stall]))
        stall++;
    return tr_str_is_among_nocase(name, "IP Offset") ? ADDRESS
           : tr_str_is_nocase(name, "Source")        ? SOURCE
           : tr_str_is_nocase(name, "Instruction")   ? INSTRUCTION
           : tr_str_is_nocase(name, "Dependency")    ? DEPENDENCIES
           : tr_str_is_nocase(name, "Active")        ? ACTIVE
           : ends_with_stall                         ? FIRST_STALL + stall
                                                     : PASSED_OVER;
}

static unsigned metric_role(struct tr_str name) {
    if (tr_str_is_among_nocase(name, "GlobalInstanceId Device SubDeviceId"))
        return LAUNCH_ID;
    if (tr_str_is_among_nocase(name,
                               "CoreFrequencyChanged QuerySplitOccurred OverrunOccured ReportError "
                               "ReportLost ReportInconsistent"))
        return DOUBT;
    bool is_bookkeeping =
        tr_str_starts_with_nocase(name, "Report") || tr_str_starts_with_nocase(name, "MidQuery") ||
        tr_str_starts_with_nocase(name, "Query") || tr_str_starts_with_nocase(name, "ContextId") ||
        tr_str_is_among_nocase(name, "SourceId StreamMarker");
    return tr_str_is_nocase(name, "GpuTime") ? WINDOW : is_bookkeeping ? PASSED_OVER : COUNTER;
}

static struct tr_unitrace_column column_of(struct tr_unitrace_reader *reader, struct tr_str title) {
    struct tr_pool *strings = &reader->loader->counters->strings;
    struct tr_str unit = title, name = tr_str_trim(tr_str_take(&unit, '['));
    unit.size -= tr_str_ends_with(unit, "]");
    struct tr_unitrace_column column = {
        PASSED_OVER,
        {tr_pool_intern(strings, name), tr_pool_intern(strings, unit),
         tr_str_is_among_nocase(unit, "% MHz GBpS percent") || mentions(name, "_RATE"), 0, false}};
    if (reader->table == METRICS || reader->table == STALLS)
        column.role = reader->table == METRICS ? metric_role(name) : stall_role(name);
    else if (reader->table == SECTION_LABEL)
        column.role = LAUNCH_ID;
    else if (reader->table == PROPERTIES)
        column.role = tr_str_is_nocase(name, "Compiled") || tr_str_is_nocase(name, "SIMD")
                          ? PASSED_OVER
                          : COUNTER;
    else
        column.role = tr_str_is_nocase(name, "Calls")       ? CALLS
                      : tr_str_is_nocase(name, "Time (ns)") ? CALL_TIME
                                                            : PASSED_OVER;
    return column;
}

static void read_columns(struct tr_unitrace_reader *reader, struct tr_str line) {
    static const char *const formats[] = {"",
                                          "unitrace_query",
                                          "unitrace_stalls",
                                          "unitrace_timing",
                                          "unitrace_timing",
                                          "unitrace_host_timing",
                                          NULL};
    struct tr_counter_loader *loader = reader->loader;
    reader->columns.count = 0;
    if (reader->lines.is_cut)
        tr_lose_row(loader, reader->lines.number, TR_NO_LINE_END);
    reader->has_kernel_column = opens_with(line, "Kernel Function");
    reader->has_instance_ids = mentions(line, "GlobalInstanceId");
    /* Without instances, a header or a blank line parts the launches. */
    reader->is_sampled = reader->has_instance_ids
                             ? !mentions(line, "SubDeviceId")
                             : mentions(line, "ReportReason") && !mentions(line, "ReportsCount") &&
                                   !mentions(line, "KernelTime");
    reader->part += !reader->has_instance_ids;
    if (reader->has_kernel_column)
        tr_str_take(&line, loader->separator);
    while (line.size) {
        struct tr_unitrace_column column =
            column_of(reader, tr_unquoted(tr_str_take(&line, loader->separator)));
        loader->counters->failed |= !TR_PUSH(&reader->columns, column);
    }
    if (!loader->file->format || reader->table < TIMING)
        loader->file->format = reader->table == METRICS && reader->is_sampled
                                   ? "unitrace_sampling"
                                   : formats[reader->table];
}

bool tr_read_unitrace_header(struct tr_unitrace_reader *reader, struct tr_str line) {
    enum tr_unitrace_table table = table_of(line),
                           of_section = !reader->awaits_section_header ? NO_TABLE
                                        : tr_has_title(line, "Offset") ? STALLS
                                        : mentions(line, "GpuTime")    ? METRICS
                                                                       : NO_TABLE;
    if (!table && !of_section)
        return false;
    reader->table = table ? table : of_section;
    reader->is_in_section = !table;
    reader->awaits_section_header = false;
    read_columns(reader, line);
    return true;
}
