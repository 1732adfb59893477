/* Words each finding of a kernel: its evidence, its lever and the counter that should move. */
#include "parts.h"

#include "tracer/report/template.h"

static const struct tr_column finding_columns[] = {
    {"code", NULL, TR_WORDS, "Its kind"},
    {"evidence", NULL, TR_NAME, "What was measured"},
    {"lever", NULL, TR_WORDS, "What usually helps"},
    {"counter", NULL, TR_WORDS, "That should move if the lever works"},
    {"direction", NULL, TR_WORDS, "up or down"},
};
const struct tr_columns tr_kernel_finding_columns = TR_COLUMNS(finding_columns);

static const char too_many_bytes[] = "$n bytes are $x times the expected $m.{ While the <matrix "
                                     "pipe> is full, that costs little time.}";

/* The blanks of a title, an evidence or a lever:
 *   $p $q $r  the percents                 $n $m  the amounts, and $x their ratio
 *   $a $b     the pipes                    $h     a sentence on the instruction, or nothing
 *   $s $w $l  the stall's name, what it waits for, and its lever
 *   $o        what the stall's share is of    $u     the unit
 *   $t        the first amount as a time      $f     the same with two decimals
 * Words in angle brackets become the vendor's.
 * Text in brackets needs $q to be known, and text in braces needs the caveat. */
static const struct wording {
    const char *code; /* NULL if the stall gives it */
    const char *title, *evidence;
} wordings[TR_KF_CODES] = {
    [TR_KF_MATRIX_ROOF] = {"at_matrix_roof", "The <matrix pipe> is full",
                           "It is busy $p of the time."},
    [TR_KF_MEMORY_ROOF] = {"at_memory_roof", "<DRAM> bandwidth is used up",
                           "It reaches $p of the peak."},
    [TR_KF_CACHE_ROOF] = {"at_l2_roof", "<Shared cache> is the limit",
                          "It reaches $p of its peak[, and <DRAM> $q]."},
    [TR_KF_L1_ROOF] = {"at_l1_roof", "<L1> is the limit",
                       "It reaches $p of its peak[, and <DRAM> $q]."},
    [TR_KF_LOCAL_ROOF] = {"at_local_memory_roof", "<Local memory> is the limit",
                          "It is busy $p of the time."},
    [TR_KF_FULL_PIPE] = {"full_pipe", "The $a pipe is full", "The $a pipe is busy $p of the time."},
    [TR_KF_COMPUTE_ROOF] = {"at_compute_roof", "The <cores> are the limit",
                            "Their busiest part reaches $p of its peak."},
    [TR_KF_ROOFLINE] = {"at_roofline", "It runs near its roofline",
                        "Its FLOPs and bytes need $p of its time."},
    [TR_KF_NEAR_ROOF] = {"near_roof", "No unit is full, but one comes near",
                         "The busiest is $u, at $p of its peak. Hiding every wait would make it at "
                         "most $f times as fast."},
    [TR_KF_SMALL_GRID] = {"small_grid", "The grid is too small for the device",
                          "It has a <group> for $n of the $m <cores>."},
    [TR_KF_PART_OF_A_WAVE] = {"small_grid", "The grid is too small for the device",
                              "Its $n <groups> are $p of those that the device can hold at once."},
    [TR_KF_SHORT_KERNEL] = {"short_kernel", "It is too short to fill the device",
                            "It runs for $t, much of which goes to starting and ending."},
    [TR_KF_UNCOALESCED] = {"uncoalesced", "Accesses to global memory are not coalesced",
                           "$n of its $m sectors, or $p, are more than its data needs.{ While the "
                           "<cores> are the limit, that may cost little time.}"},
    [TR_KF_TAIL_WAVE] =
        {"tail_wave", "The last wave leaves <cores> idle",
         "The grid makes $f waves, which fill $p of the whole ones that they take."},
    [TR_KF_LOW_CAP] = {"occupancy_cap", "Few <threads> fit on the device",
                       "Its resources cap occupancy at $p."},
    [TR_KF_LATENCY] = {"latency_bound", "Latency is the limit, and no unit's throughput",
                       "The busiest unit is $u, at $p of its peak."},
    [TR_KF_BANK_CONFLICTS] = {"bank_conflicts", "Accesses to <local memory> collide",
                              "$n bank conflicts keep it busy for an estimated $p of the time."},
    [TR_KF_LOW_OCCUPANCY] = {"low_occupancy", "Few <threads> are resident",
                             "Occupancy is $p, of a cap of $q."},
    [TR_KF_UNKNOWN_STALL] = {"stalled", "<Threads> wait, for an unknown cause",
                             "The <engines> stall $p of the time. No file gives the classes."},
    [TR_KF_STALL] =
        {NULL, "<Threads> wait for $w",
         "[The <engines> stall $q of the time. ]The <class> $s leads, with $p of $o.$h"},
    [TR_KF_MAIN_LOOP_WAITS] = {"main_loop_waits", "The main loop waits",
                               "$p of all stalls are its waits for loads and results."},
    [TR_KF_LOW_COISSUE] = {"low_coissue", "One pipe runs at a time",
                           "Pipes run together in {an estimated }$p of active time.[ The $a pipe "
                           "is busy $q, and the $b pipe $r.]"},
    [TR_KF_READ_AMPLIFICATION] = {"read_amplification", "<DRAM> is read more than needed",
                                  too_many_bytes},
    [TR_KF_WRITE_AMPLIFICATION] = {"write_amplification", "<DRAM> is written more than needed",
                                   too_many_bytes},
    [TR_KF_AMPLIFICATION] = {"amplification", "<DRAM> moves more than needed", too_many_bytes},
    [TR_KF_CACHE_AMPLIFICATION] = {"cache_amplification", "<Shared cache> is read more than needed",
                                   too_many_bytes},
    [TR_KF_SPILL] = {"spill", "Registers spill", "Each thread spills $n bytes."},
    [TR_KF_SCRATCH] = {"spill", "Registers may spill",
                       "Each work-item has $n bytes of scratch memory."},
    [TR_KF_SPILL_REQUESTS] = {"spill", "Registers spill",
                              "Spills make $n requests.[ Local memory takes $q of L1's sectors.]"},
    [TR_KF_PRIVATE_TRAFFIC] =
        {"spill", "Registers may spill",
         "Local memory, which holds spills and indexed arrays, takes $p of L1's sectors."},
    [TR_KF_TILE_WASTE] = {"tile_waste", "Tiles overhang the result",
                          "The result fills $p of them."},
    [TR_KF_WAVE_WASTE] = {"wave_waste", "The last wave leaves <cores> idle",
                          "$n tiles on $m <cores> fill $p of their waves."},
};

static const char *const levers[TR_KL_LEVERS] = {
    [TR_KL_LESS_WORK] = "Do less work: less padding, a narrower type, or another algorithm.",
    [TR_KL_FEWER_BYTES] = ("Move fewer bytes: fuse with a neighbour, use a narrower type, or "
                           "reuse data in cache."),
    [TR_KL_FEWER_CACHE_REQUESTS] = ("Ask it for less: access memory contiguously, and keep reused "
                                    "data in registers or <local memory>."),
    [TR_KL_FEWER_L1_REQUESTS] =
        "Make fewer and wider loads and stores, and keep reused data in registers.",
    [TR_KL_FEWER_LOCAL_ACCESSES] =
        "Make fewer and wider accesses to it, and keep reused data in registers.",
    [TR_KL_FEWER_INSTRUCTIONS] =
        "Issue fewer instructions: use wider loads, and do less index arithmetic and branching.",
    [TR_KL_FEWER_VECTOR_INSTRUCTIONS] =
        ("Issue fewer vector instructions: simplify the arithmetic, use packed instructions "
         "if it does not yet, or move matrix products to the <matrix pipe>."),
    [TR_KL_FIND_THE_PIPE] =
        "Do less arithmetic. The full set of counters tells which pipe it fills.",
    [TR_KL_FUSE_OR_BATCH] =
        "Fuse it with its neighbours, or give one launch more work. Tuning its code gains little.",
    [TR_KL_COALESCE] = ("Let neighbouring <items> access neighbouring addresses, or transpose "
                        "through <local memory>."),
    [TR_KL_WHOLE_WAVES] =
        ("Size the grid to whole waves, or make its <groups> smaller, so that the "
         "last wave matters less."),
    [TR_KL_RAISE_CAP_BY_REGISTERS] = "Registers set the cap: use fewer, unless they would spill.",
    [TR_KL_RAISE_CAP_BY_LOCAL_MEMORY] = "<Local memory> sets the cap: take less for each <group>.",
    [TR_KL_LARGER_GROUPS] = "The number of <groups> sets the cap: make them larger.",
    [TR_KL_SPLIT_FINER] =
        "Launch more <groups>: give each less work, or batch more into the launch.",
    [TR_KL_EVEN_GROUPS] =
        "Even out the work: some <threads> or <groups> end long before the others.",
    [TR_KL_LONGER_THREADS] = ("The grid is large enough. Give each <thread> more work, so that "
                              "fewer are started, or take less <local memory>."),
    [TR_KL_HIDE_LATENCY] =
        ("Keep more independent loads in flight, and wait at fewer barriers. The "
         "stall reasons tell which matters."),
    [TR_KL_SMALLER_TILE] =
        "Use a smaller tile or less unrolling, or allow each thread more registers.",
    [TR_KL_LESS_FLOAT_WORK] = "Do less float work: use a narrower type, or the <matrix pipe>.",
    [TR_KL_LESS_INTEGER_WORK] = "Do less address arithmetic and other integer work.",
    [TR_KL_LESS_MATH] = "Use fewer divisions, roots, exponentials and conversions.",
    [TR_KL_SINGLE_PRECISION] =
        "Use single precision where it is enough; look for double constants.",
    [TR_KL_PAD_ROWS] = "Pad or swizzle its rows, so that neighbouring <items> use different banks.",
    [TR_KL_GROUP_FOR_EACH_CORE] = ("Launch more <groups>: make them smaller, split the reduction, "
                                   "or batch more work into the launch."),
    [TR_KL_MORE_THREADS] = "Launch more <groups>, or take fewer registers or less <local memory>.",
    [TR_KL_LESS_LOCAL_MEMORY] =
        "Take less <local memory> for each <group>, or put more <threads> in one.",
    [TR_KL_STALLS_BEFORE_THREADS] =
        "Collect the stall classes first; more <threads> help only if stage 1 leads.",
    [TR_KL_COLLECT_STALLS] = "Collect the stall classes, which name the cause.",
    [TR_KL_CURE_STALL] = "$l",
    [TR_KL_CURE_OR_HIDE_STALL] = "$l More <threads> would hide it too.",
    [TR_KL_CURE_STALL_WITHOUT_THREADS] = "$l Add no <threads>.",
    [TR_KL_PREFETCH_TILE] = "Prefetch the next tile, or buffer it twice.",
    [TR_KL_INTERLEAVE] = "Interleave independent work of different pipes.",
    [TR_KL_WORK_BESIDE_FLOAT] = "Put integer work beside the float work, and unroll serial math.",
    [TR_KL_WORK_BESIDE_INTEGER] =
        "Do less address arithmetic, or do it earlier, beside float work.",
    [TR_KL_WORK_BESIDE_MATRIX] =
        "Put float work and the next tile's addresses between matrix instructions.",
    [TR_KL_LARGER_TILES] =
        "Use larger tiles, or order them so that neighbours share data in cache.",
    [TR_KL_READ_CONTIGUOUSLY] =
        "Read contiguously and aligned, and reuse data while it is in cache.",
    [TR_KL_WRITE_WHOLE_LINES] = "Write whole cache lines, once, and remove spills.",
    [TR_KL_ACCESS_CONTIGUOUSLY] =
        "Access contiguously and aligned, and reuse data while it is in cache.",
    [TR_KL_KEEP_DATA_CLOSE] =
        "Keep reused data in registers or <local memory>, and coalesce loads.",
    [TR_KL_FEWER_REGISTERS] = "Use a smaller tile or less unrolling, or the large register file.",
    [TR_KL_NO_PRIVATE_ARRAYS] = "Use a smaller tile or less unrolling, and no private arrays.",
    [TR_KL_DIVIDING_TILE] = "Choose a tile that divides M and N.",
    [TR_KL_FILL_WAVES] = "Choose a tile that gives a multiple of the <cores>, or split K.",
};

static const char *const units[TR_UNITS] = {
    "the <matrix pipe>", "<DRAM>", "<shared cache>", "<L1>", "<local memory>", "<compute>"};

struct evidence {
    const struct tr_kernel_page *page;
    const struct tr_kernel_finding *finding;
};

static void append_place(struct tr_buf *to, const struct evidence *evidence) {
    struct tr_report *report = evidence->page->report;
    const struct tr_dump *dump = evidence->page->kernel->code->dump;
    struct tr_str place = tr_source_place(report, dump, evidence->finding->instruction),
                  load = tr_source_place(report, dump, evidence->finding->awaited_load);
    if (place.size)
        tr_buf_printf(to, " The hottest instruction is at %s%s%s.", place.data,
                      load.size ? ", and waits for the load at " : "", load.data);
}

static void append_figure(struct tr_buf *to, char letter, const void *context) {
    const struct evidence *evidence = context;
    const struct tr_kernel_finding *finding = evidence->finding;
    const struct tr_kernel_diagnosis *kernel = evidence->page->kernel;
    struct tr_stall_words stall = tr_words_for_leading_stall(kernel, finding->stall);
    if (letter == 'q' && !tr_known(finding->percents[1]))
        tr_buf_puts(to, "at most 100%");
    else if (letter == 'p' || letter == 'q' || letter == 'r')
        tr_buf_puts(to, tr_percent_text(finding->percents[letter - 'p']).text);
    else if (letter == 'n' || letter == 'm')
        tr_buf_puts(to, tr_count_text(finding->amounts[letter == 'm']).text);
    else if (letter == 'x')
        tr_buf_printf(to, "%.2f", tr_ratio(finding->amounts[0], finding->amounts[1]));
    else if (letter == 'a' || letter == 'b')
        tr_buf_puts(to, tr_pipe_name(kernel->kernel->vendor, finding->pipes[letter == 'b']));
    else if (letter == 't')
        tr_buf_puts(to, tr_format_time(tr_known_count(finding->amounts[0]).integer).text);
    else if (letter == 'f')
        tr_buf_printf(to, "%.2f", finding->amounts[0]);
    else if (letter == 'u')
        tr_buf_append(to, tr_in_vendor_words(evidence->page, units[finding->unit]));
    else if (letter == 'h')
        append_place(to, evidence);
    else if (letter == 'o')
        tr_buf_puts(to, kernel->stalls_overlap         ? "the time"
                        : kernel->has_some_stalls_only ? "a warp's cycles"
                                                       : "all stalls");
    else
        tr_buf_puts(to, letter == 's' ? stall.name : letter == 'w' ? stall.waits_for : stall.lever);
}

static struct tr_str worded(const struct tr_kernel_page *page,
                            const struct tr_kernel_finding *finding, const char *template) {
    struct tr_buf text = {0};
    tr_append_template(&text, tr_in_vendor_words(page, template).data,
                       (struct tr_blanks){append_figure, &(struct evidence){page, finding},
                                          .keeps_brackets = tr_known(finding->percents[1]),
                                          .keeps_braces = finding->has_caveat});
    return tr_report_take(page->report, &text);
}

const char *tr_kernel_finding_name(const struct tr_kernel_finding *finding) {
    const char *code = wordings[finding->code].code;
    return code ? code : tr_stall_words[finding->stall].code;
}

const char *tr_counter_name(const struct tr_kernel_diagnosis *kernel, unsigned quantity) {
    const char *name = kernel->figures.sources[quantity];
    name = name ? name : tr_counters_for(kernel->kernel->vendor, quantity);
    return name                                     ? name
           : quantity == TR_Q_TIME                  ? "the kernel's time in ns"
           : quantity == TR_Q_LEVEL_BYTES + TR_DRAM ? "DRAM bytes, both ways"
                                                    : "its counter";
}

struct tr_table *tr_view_kernel_findings(const struct tr_kernel_page *page) {
    struct tr_report *report = page->report;
    struct tr_kernel_findings findings =
        tr_find_kernel_findings(&page->view->options->thresholds, page->kernel);
    struct tr_table *table = TR_TABLE_NEW(report, finding_columns);
    if (findings.count)
        tr_page_section(page, "Findings");
    for (size_t i = 0; i < findings.count; i++) {
        const struct tr_kernel_finding *finding = &findings.items[i];
        const struct wording *wording = &wordings[finding->code];
        struct tr_str evidence = worded(page, finding, wording->evidence),
                      lever = worded(page, finding, levers[finding->lever]);
        const char *counter = tr_counter_name(page->kernel, finding->watched),
                   *direction = finding->should_rise ? "up" : "down";
        TR_TABLE_ADD(report, table, tr_words_value(tr_kernel_finding_name(finding)),
                     tr_text_value(evidence), tr_text_value(lever), tr_words_value(counter),
                     tr_words_value(direction));
        if (!page->in_full)
            continue;
        if (!i && page->kernel == page->view->diagnosis->kernels.items)
            tr_report_answer(report, "%s%s. %s",
                             page->view->diagnosis->kernels.count > 1 ? "The longest kernel: " : "",
                             worded(page, finding, wording->title).data, evidence.data);
        tr_report_note(report, "%zu. %s. %s", i + 1, worded(page, finding, wording->title).data,
                       evidence.data);
        tr_report_say(report, TR_BULLET, TR_STR("Lever: "), lever);
        tr_report_say(report, TR_BULLET, tr_report_printf(report, "Should go %s: ", direction),
                      tr_str_of(counter));
    }
    return table;
}
