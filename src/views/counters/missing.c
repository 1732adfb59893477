/* The counters that a kernel lacks, and the commands that would collect them. */
#include "parts.h"

static const struct tr_column missing_columns[] = {
    {"what", NULL, TR_WORDS, "The figures that are null for it"},
    {"command", NULL, TR_WORDS, "That collects them; APP stands for the program"},
};
const struct tr_columns tr_missing_columns = TR_COLUMNS(missing_columns);

#define BASIC "unitrace -q -g ComputeBasic -o basic.txt APP"
#define ROCPROF(counters) "rocprofv3 --output-format csv --pmc " counters " -- APP"

/* Each list of AMD's fits one pass, and all Instinct devices from MI200 on have it. */
struct need {
    const char *what;
    unsigned first, count; /* quantities, of which one is enough */
    const char *on_intel, *on_amd;
};

static const struct need needs[] = {
    {"the portrait", TR_Q_ACTIVE, 1, BASIC, ROCPROF("VALUBusy SALUBusy MfmaUtil")},
    {"occupancy", TR_Q_OCCUPANCY, 1, BASIC, ROCPROF("OccupancyPercent")},
    {"pipe use", TR_Q_PIPE_BUSY, TR_SEND_PIPE, BASIC, ROCPROF("VALUBusy SALUBusy MfmaUtil")},
    {"<DRAM> reads", TR_Q_LEVEL_READ + TR_DRAM, 1, BASIC, ROCPROF("FETCH_SIZE")},
    {"<DRAM> writes", TR_Q_LEVEL_WRITTEN + TR_DRAM, 1, BASIC, ROCPROF("WRITE_SIZE")},
    {"<shared-cache> bytes", TR_Q_LEVEL_BYTES + TR_SHARED_CACHE, 1, BASIC, NULL},
    {"<shared-cache> hits", TR_Q_LEVEL_HITS + TR_SHARED_CACHE, 1, BASIC,
     ROCPROF("TCC_HIT_sum TCC_MISS_sum")},
    {"L1 bytes", TR_Q_LEVEL_BYTES + TR_L1, 1, BASIC, NULL},
    {"L1 hits", TR_Q_LEVEL_HITS + TR_L1, 1, BASIC, NULL},
    {"registers and spills", TR_Q_REGISTERS, 1, "unitrace -d -v -o timing.txt APP", NULL},
    {"stall classes", TR_Q_STALL, TR_STALLS, "unitrace --stall-sampling -o stalls.txt APP",
     ROCPROF("SQ_WAIT_ANY SQ_WAIT_INST_ANY")},
};

static bool is_met(const struct tr_kernel_page *page, const struct need *need) {
    for (size_t i = 0; i < need->count; i++) {
        if (tr_known(page->values[need->first + i]))
            return true;
    }
    return false;
}

static const char *command_on_amd(enum tr_amd_generation generation, const struct need *need) {
    if (need->on_amd && generation == TR_RADEON)
        return "rocprofv3 --list-avail  # then: rocprofv3 --output-format csv --pmc COUNTERS -- "
               "APP";
    /* Its reads come in three sizes, and FETCH_SIZE has not always known the largest. */
    if (generation == TR_MI350 && need->first == TR_Q_LEVEL_READ + TR_DRAM)
        return ROCPROF("TCC_EA0_RDREQ_32B_sum TCC_EA0_RDREQ_64B_sum TCC_EA0_RDREQ_128B_sum");
    return need->on_amd;
}

/* NULL if there is none. */
static const char *command_for(const struct tr_kernel_page *page, const struct need *need) {
    enum tr_vendor vendor = page->kernel->kernel->vendor;
    /* A portrait shows that the basic group was collected, so this device has it elsewhere. */
    bool is_elsewhere = strcmp(need->on_intel, BASIC) == 0 && tr_known(page->values[TR_Q_ACTIVE]);
    return vendor == TR_NVIDIA ? "ncu --set full --csv --page raw APP"
           : vendor == TR_AMD  ? command_on_amd(page->kernel->generation, need)
           : is_elsewhere      ? "unitrace --metric-list  # then: unitrace -q -g GROUP APP"
                               : need->on_intel;
}

static void add(const struct tr_kernel_page *page, struct tr_table *table, struct tr_str what,
                struct tr_str command) {
    TR_TABLE_ADD(page->report, table, tr_text_value(what), tr_text_value(command));
    if (!page->in_full || !table)
        return;
    if (table->row_count == 1)
        tr_page_section(page, "Not collected");
    tr_report_note(page->report, "For %s:", what.data);
    tr_report_say(page->report, TR_COMMAND, command, TR_STR(""));
}

struct tr_table *tr_view_missing(const struct tr_kernel_page *page) {
    struct tr_report *report = page->report;
    const struct tr_hot_code *code = page->kernel->code;
    struct tr_table *table = TR_TABLE_NEW(report, missing_columns);
    const char *commands[TR_COUNT(needs)];
    for (size_t i = 0; i < TR_COUNT(needs); i++)
        commands[i] = is_met(page, &needs[i]) ? NULL : command_for(page, &needs[i]);
    for (size_t i = 0; i < TR_COUNT(needs); i++) {
        const char *command = commands[i];
        struct tr_buf what = {0};
        for (size_t j = i; command && j < TR_COUNT(needs); j++) {
            if (commands[j] && strcmp(commands[j], command) == 0) {
                tr_buf_printf(&what, "%s%s", j > i ? ", " : "",
                              tr_in_vendor_words(page, needs[j].what).data);
                commands[j] = NULL;
            }
        }
        if (command)
            add(page, table, tr_report_take(report, &what), tr_str_of(command));
    }
    if (code->ips.count && !code->dump)
        add(page, table, TR_STR("assembly and source lines, with a -g build and then --asm dumps"),
            TR_STR("NEO_CACHE_PERSISTENT=0 IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=dumps APP"));
    return table;
}
