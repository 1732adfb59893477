/* Words each finding: its evidence, its lever and the next command. */
#include "triage_parts.h"

#include "tracer/analysis/findings.h"
#include "tracer/model/short_names.h"
#include "tracer/report/format.h"
#include "tracer/report/template.h"

enum {
    MOST_FINDINGS = 5
};

static const struct tr_column finding_columns[] = {
    {"code", NULL, TR_WORDS, "Its kind"},
    {"op", NULL, TR_NAME, "The op that it is about"},
    {"time_us", NULL, TR_TIME, "The time at stake, which orders the findings"},
    {"evidence", NULL, TR_WORDS, "What was measured"},
    {"lever", NULL, TR_WORDS, "What should help in this trace"},
    {"command", NULL, TR_NAME, "What to run next"},
    {"percent", NULL, TR_PERCENT, "The time at stake over wall time"},
    {"subject", NULL, TR_NAME, "The op, kernel, call or range that it names"},
};

static const struct tr_column fields[] = {
    {"findings", NULL, TR_TABLE, "What to do first", TR_COLUMNS_OF(finding_columns)},
};

const struct tr_columns tr_finding_fields = TR_COLUMNS(fields);

#define ROOF_EVIDENCE                                                                              \
    "$t is recoverable$b: it runs at $r of $a.{ A variant is above the roof, and its model_note "  \
    "says why.}"

/* In `evidence`, $t is the time at stake, $s the subject, $n the count, $p the part, $r the
 * percent, $c the cause, $f the phase, $g the group, $b the basis and $a the peak. Text in brackets
 * is left out if there is no subject, and text in braces if the count is 0. */
static const struct wording {
    const char *code, *title, *evidence, *command, *options;
    bool is_on_op;
} wordings[TR_FINDING_CODES] = {
    [TR_FOUND_DATA_LOADING] = {"data_loading", "The GPU waits for the data loader",
                               "$t is idle while the host is in $s.", "host", ""},
    [TR_FOUND_ALLOCATOR] = {"allocator", "The GPU waits for the allocator",
                            "$t is idle while the host allocates or frees device memory{, in $n of "
                            "the steps}.[ The longest stretch is in $s.]",
                            "host", ""},
    [TR_FOUND_COMPILATION] = {"compilation", "The GPU waits for compilation",
                              "$t is idle while the host compiles or loads code{, in $n of the "
                              "steps}.[ The longest stretch is in $s.]",
                              "host", ""},
    [TR_FOUND_GRAPH_BUILD] =
        {"graph_build", "The GPU waits for a graph to be built",
         "$t is idle while the host captures and instantiates graphs{, in $n of the steps}.",
         "host", ""},
    [TR_FOUND_SYNC] = {"sync", "Syncs keep the host from running ahead",
                       "$t is idle right after the host waited for the GPU. The costliest is $s, "
                       "which waits for $p in all.",
                       "triage", "--table syncs"},
    [TR_FOUND_IDLE] = {"idle", "The GPU waits for the host",
                       "$t is idle while the host works, mostly in $c.[ Under $s, the GPU waits "
                       "for the host for $p.]",
                       "host", ""},
    [TR_FOUND_DEVICE_GAPS] = {"device_gaps", "The GPU idles with work in its queue",
                              "$t is idle though the next work was launched already.{ $p of that "
                              "is in gaps of 100 µs or more.}",
                              "triage", "--table gaps"},
    [TR_FOUND_LONG_GAP] = {"long_gap", "One long gap", "$t is a single gap, mostly $c[ in $s].",
                           "triage", "--table gaps"},
    [TR_FOUND_UNRECORDED_WORK] = {"unrecorded_work", "Work is missing",
                                  "$t is gaps in which launched work was not recorded.", "analyze",
                                  "--by step"},
    [TR_FOUND_UNKNOWN_IDLE] = {"unknown_idle", "The GPU idles for an unknown cause",
                               "$t is idle before work whose launch was not recorded.", "triage",
                               "--table gaps"},
    [TR_FOUND_PROFILER] = {"profiler", "The profiler pauses the host",
                           "$t is idle in the profiler's own pauses.", "triage", "--table gaps"},
    [TR_FOUND_OTHER_DEVICE] =
        {"other_device", "The GPUs take turns",
         "$t is idle while the host waits for another GPU of the same process.", "triage",
         "--table devices"},
    [TR_FOUND_HOST_COMM] =
        {"host_comm", "The GPU waits for gloo",
         "$t is idle while the host waits for gloo, which communicates on the CPU.", "triage",
         "--table collective_summary"},
    [TR_FOUND_EXPOSED_COMM] =
        {"exposed_comm", "Communication is exposed",
         "$t is communication with no compute beside it.[ The largest part, $p, is $s$f$g.]",
         "triage", "--table exposed_comm"},
    [TR_FOUND_EXPOSED_COPIES] = {"exposed_copies", "Copies are exposed",
                                 "$t is copies with nothing else beside them.", "triage",
                                 "--table copies"},
    [TR_FOUND_SHORT_KERNELS] = {"short_kernels", "Many kernels are short",
                                "$t is in $n short kernels on the critical path.", "analyze",
                                "--by kernel"},
    [TR_FOUND_GRAPH_REPLAY] = {"graph_replay", "Graph replays hide the ops",
                               "$t is replayed from graphs, whose ops the trace does not hold.",
                               "triage", "--capture PATH"},
    [TR_FOUND_OUTSIDE_OP] = {"outside_op", "No op owns much of the work",
                             "$t is in kernels that belong to no op. The largest, with $p, is $s.",
                             "analyze", "--by kernel"},
    [TR_FOUND_HOST_BOUND_OP] = {"host_bound_op", "Look into ",
                                "$t is idle while the host is in it. Its $n calls take longer on "
                                "the host than on the GPU.",
                                "triage", "", true},
    [TR_FOUND_UNDER_ROOF] = {"kernel_time", "Look into ", ROOF_EVIDENCE, "triage", "", true},
    [TR_FOUND_KERNEL_TIME] = {"kernel_time", "Look into ",
                              "$t is its kernels' time on the critical path. They have no "
                              "roofline, so how much of it can be saved is not known.",
                              "triage", "", true},
    [TR_FOUND_AT_ROOF] = {"at_roof", "Look into ", ROOF_EVIDENCE, "triage", "", true},
};

static const char *const levers[TR_LEVERS] = {
    [TR_ADD_WORKERS] =
        "Load in other processes: give the DataLoader num_workers above 0, and pin_memory=True.",
    [TR_FEED_WORKERS] = "The workers do not keep up: raise num_workers or prefetch_factor, set "
                        "persistent_workers=True, or make each sample cheaper to load.",
    [TR_WARM_UP] = "This looks like set-up that runs once. Run a few steps before you start the "
                   "profiler, and judge that trace.",
    [TR_KEEP_MEMORY] = "Keep memory cached: call no empty_cache() in the loop, and if memory is "
                       "nearly full, set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
    [TR_STOP_RECOMPILING] = "Find what recompiles with TORCH_LOGS=recompiles; then mark the "
                            "changing sizes as dynamic, or pad them.",
    [TR_REUSE_GRAPH] = "Build the graph once and replay it: keep shapes and input addresses the "
                       "same from step to step.",
    [TR_READ_LATER] =
        "Keep the value on the GPU, and read it with .item() only every so many steps.",
    [TR_PIN_MEMORY] = "Copy from or to pinned memory, with non_blocking=True; a DataLoader does so "
                      "with pin_memory=True.",
    [TR_COPY_WITHOUT_BLOCKING] =
        "Copy with non_blocking=True from or to pinned memory, or keep the data on the device.",
    [TR_AVOID_SYNCING_OP] = "That op needs a result on the host. Use a form whose output has a "
                            "fixed size, or call it less often.",
    [TR_DROP_SYNC] =
        "Remove the synchronize() from the loop, or wait for an earlier step's event instead.",
    [TR_FUSE_OPTIMIZER] = "Let the optimizer launch few kernels: fused=True or foreach=True, and "
                          "zero_grad(set_to_none=True).",
    [TR_COMPILE] = "Launch fewer, larger kernels: use a larger batch or torch.compile, or replay "
                   "the model as a graph.",
    [TR_MEND_GRAPH_BREAKS] = "The compiled model has graph breaks. Find them with "
                             "TORCH_LOGS=graph_breaks, and remove them.",
    [TR_REPLAY_GRAPHS] = "The model is compiled, but each kernel is still launched alone. Replay "
                         "it as a graph, with mode=\"reduce-overhead\".",
    [TR_OVERLAP_HOST_WORK] = "Graphs are in use already. Shorten the host's work outside them, or "
                             "do it while the GPU runs.",
    [TR_LOOK_AT_GAP] = "It lies in gaps of a millisecond or more, so see what the host does in the "
                       "longest ones, and move that off the launching thread.",
    [TR_ADD_RANGES] = "It lies in gaps of a millisecond or more, outside any op. Put ranges around "
                      "the host's work, such as NVTX's or ROCTx's, to see what runs there.",
    [TR_LOOK_AT_PYTHON] = "It lies in gaps of a millisecond or more, outside any op. Record with "
                          "with_stack=True, and --stacks names the Python that runs there.",
    [TR_FIND_HIDDEN_WAIT] =
        "The host is not the cause. Look for what the stream waits for that this trace lacks: "
        "another process on the GPU, another device, or kernels that were not recorded.",
    [TR_FUSE_BY_COMPILING] =
        "Fuse them, as torch.compile does, or give each more work with a larger batch.",
    [TR_FUSE_BY_HAND] =
        "Run fewer, larger kernels: fuse the most frequent ones, or use a larger batch.",
    [TR_LEAVE_GAP_OUT] = "Find out what ran once, such as a first use, a checkpoint or a wait for "
                         "requests, and leave it out with --step or --window.",
    [TR_RECORD_LESS] = "Record fewer steps, or without graphs, before judging the host.",
    [TR_RECORD_WITHOUT_COUNTERS] = "Record without profiler_metrics, so that kernels are timed.",
    [TR_RECORD_LAUNCHES] = "Record the host's runtime calls too, if the profiler can, to see why.",
    [TR_IGNORE_PROFILER] = "A run without the profiler does not have them. Give the profiler's "
                           "schedule a warm-up step.",
    [TR_SHARE_WORK] = "Launch on all GPUs before waiting for any, pipeline micro-batches across "
                      "them, or even out their work.",
    [TR_LEAVE_GLOO] =
        "That time includes waiting for the slowest rank, so compare the ranks first. "
        "Send GPU tensors through NCCL or the like, and keep other calls out of the step.",
    [TR_OPTIMIZE_ON_GPU] =
        "The optimizer launches nothing for milliseconds, so it seems to run on the CPU. Keep its "
        "state on the GPU if that fits, or overlap it with the backward pass.",
    [TR_KEEP_WORKERS] = "Only one step waits, as when the workers start. Leave it out with --step; "
                        "persistent_workers=True keeps them from one epoch to the next.",
    [TR_RECORD_SHAPES] =
        "Record with record_shapes=True, to see its shapes and perhaps its roofline.",
    [TR_COMPARE_RANKS] =
        "A collective's time includes waiting for the other ranks, so first run tracer ranks on "
        "all their traces. If none is late, overlap it with compute, or send less.",
    [TR_SUSPECT_WAITING] = "Those calls take far longer than their size needs, so most of it may "
                           "be waiting. Run tracer ranks on all the ranks' traces. If none is "
                           "late, suspect the network or its set-up.",
    [TR_SPEED_UP_HOST] = "The host launches too little to run beside it, so hiding it gains "
                         "nothing yet. Shorten the host's work first.",
    [TR_MORE_MICRO_BATCHES] = "If these link the stages of a pipeline, this is its bubble: use "
                              "more micro-batches, unless one stage has more work than the others. "
                              "On all their traces, tracer ranks shows that.",
    [TR_MERGE_MESSAGES] = "The messages are so small that latency sets their time. Send fewer, "
                          "larger ones: join those that are independent, or use a larger batch.",
    [TR_SPLIT_BUCKET] =
        "A backward pass has only one all-reduce, so little is left to hide it. Reduce gradients "
        "in smaller buckets, which start sooner: with DDP, lower bucket_cap_mb.",
    [TR_SHRINK_LAST_BUCKET] = "It is the last bucket's tail, which no backward work is left to "
                              "hide. Make that bucket smaller: with DDP, lower bucket_cap_mb.",
    [TR_SEND_FEWER_GRADIENTS] =
        "The buckets queue behind each other, so their size is not the cause. Send less: reduce "
        "gradients in 16 bits, or accumulate them under no_sync().",
    [TR_PREFETCH_WEIGHTS] = "Layers wait for their sharded weights. Prefetch them a layer ahead: "
                            "FSDP's forward_prefetch and backward_prefetch, or FSDP2's "
                            "set_modules_to_forward_prefetch and set_modules_to_backward_prefetch.",
    [TR_OVERLAP_TENSOR_PARALLEL] =
        "It comes in every layer, as with tensor parallelism. Overlap it with the GEMMs beside it "
        "(async TP), or split each layer over fewer GPUs.",
    [TR_SEND_LESS] = "It runs beside compute already, but outlasts it. Send less, as in a lower "
                     "precision, or give each rank more to compute.",
    [TR_OVERLAP_COMM] =
        "Nothing runs beside it. Unless tracer ranks shows that it waits for a late rank, overlap "
        "it with other compute: start it asynchronously, as with async_op=True.",
    [TR_COPY_ON_SIDE_STREAM] =
        "Copy on another stream while the step before computes, or keep the data on the device.",
    [TR_AVOID_DEVICE_COPIES] = "They stay on the device, so look for clone, contiguous and copy_ "
                               "calls that are not needed.",
    [TR_GIVE_CAPTURE] = "Give the graphs' capture or an eager trace, to see their ops and shapes.",
    [TR_TRACE_NODES] = "Each replay was traced as a whole. To see its kernels, record with "
                       "--cuda-graph-trace=node.",
    [TR_NAME_THE_KERNEL] = "Give that kernel's counters to tracer counters. To see its shapes "
                           "here, launch it from a torch.library op.",
    [TR_RECORD_OPS] = "The trace has no ops at all. Record with ProfilerActivity.CPU too.",
    [TR_BATCH_CALLS] = "Its calls are small: batch them, or fuse them with their neighbours.",
    [TR_TUNE_KERNEL] = "Check that the algorithm suits these shapes; then give its kernel's "
                       "counters to tracer counters.",
    [TR_FUSE_STREAMING] = "It does little but read and write memory. Fuse it with its neighbours, "
                          "and keep its inputs contiguous and of one type.",
    [TR_OPEN_RANGE] = "It is a range around several kernels, so see which of them take its time. "
                      "For ops, add finer ranges, as torch.autograd.profiler.emit_nvtx() does.",
    [TR_GIVE_PEAKS] =
        "Name the device with --gpu NAME or --peaks FILE, to see how far from its roof it runs.",
    [TR_DO_LESS] = "Its kernels are near the roof, so only less work helps: fuse it with its "
                   "neighbours, or lower the precision.",
};

/* A kernel's full name can run to kilobytes. */
static struct tr_str shortened(struct tr_report *report, struct tr_str name) {
    struct tr_short_names names = {0};
    struct tr_buf text = {0};
    tr_pool_intern(&names.full, name);
    text.failed = !tr_shorten_names(&names);
    if (!text.failed && name.size)
        tr_buf_append(&text, tr_short_name(&names, name));
    tr_short_names_free(&names);
    return tr_report_take(report, &text);
}

struct evidence {
    const struct tr_triage *triage;
    const struct tr_finding *finding;
    struct tr_str subject;
};

static void append_figure(struct tr_buf *to, char letter, const void *context) {
    const struct evidence *evidence = context;
    const struct tr_triage *triage = evidence->triage;
    const struct tr_finding *finding = evidence->finding;
    if (letter == 't')
        tr_buf_printf(to, "%s (%s of wall time)", tr_format_time(finding->time).text,
                      tr_format_percent(tr_percent_value(finding->time, triage->wall.total)).text);
    else if (letter == 's')
        tr_buf_append(to, evidence->subject);
    else if (letter == 'f')
        tr_buf_printf(to, finding->phase ? " in the %s phase" : "%.0s",
                      tr_phase_name(finding->phase));
    else if (letter == 'g')
        tr_buf_printf(to, finding->group.size ? " (group %.*s)" : "%.*s",
                      TR_STR_ARGS(finding->group));
    else if (letter == 'b')
        tr_buf_puts(to, finding->basis == TR_ESTIMATE   ? ", by an estimate"
                        : finding->basis == TR_AT_MOST  ? " at least"
                        : finding->basis == TR_AT_LEAST ? " at most"
                                                        : "");
    else if (letter == 'a')
        tr_buf_puts(to, finding->against_achievable ? "the achievable peak" : "its roof");
    else if (letter == 'r')
        tr_buf_printf(to, "%.0f%%", finding->percent);
    else
        tr_buf_puts(to, letter == 'n'   ? tr_format_count(finding->count).text
                        : letter == 'p' ? tr_format_time(finding->part).text
                                        : tr_cause_title(finding->cause));
}

static struct tr_str evidence_of(struct tr_report *report, const struct tr_triage *triage,
                                 const struct tr_finding *finding) {
    struct tr_buf text = {0};
    tr_append_template(
        &text, wordings[finding->code].evidence,
        (struct tr_blanks){
            append_figure, &(struct evidence){triage, finding, shortened(report, finding->subject)},
            .keeps_brackets = finding->subject.size > 0, .keeps_braces = finding->count > 0});
    if (finding->code == TR_FOUND_IDLE && tr_records_python(&triage->study->trace))
        tr_buf_puts(&text, " The trace has Python stacks, and recording those slows the host.");
    return tr_report_take(report, &text);
}

static void pass_on(struct tr_buf *command, const char *option, const char *value) {
    if (value) {
        tr_buf_printf(command, " --%s", option);
        tr_buf_shell_word(command, tr_str_of(value));
    }
}

/* Adds those of the user's options that the command takes, and that change its figures. */
static void pass_on_options(struct tr_buf *text, const struct tr_selection *given,
                            struct tr_str command, const char *options, bool is_of_device) {
    bool takes_capture = !tr_str_is_among(command, "ranks host");
    pass_on(text, "step", given->step);
    pass_on(text, "annotation", is_of_device ? NULL : given->annotation);
    pass_on(text, "device", given->device);
    pass_on(text, "stream", is_of_device ? NULL : given->stream);
    pass_on(text, "window", given->window);
    pass_on(text, "capture", takes_capture ? given->capture : NULL);
    pass_on(text, "phase", given->phase);
    pass_on(text, "step-range", given->step_range);
    tr_buf_puts(text, given->steady ? " --steady" : "");
    if (takes_capture && given->no_capture && !strstr(options, "--capture"))
        tr_buf_puts(text, " --no-capture");
    if (tr_str_is(command, "triage") || strstr(options, "--roofline")) {
        pass_on(text, "gpu", given->gpu);
        pass_on(text, "peaks", given->peaks);
        pass_on(text, "models", given->models);
        pass_on(text, "model-config", given->model_config);
    }
    for (size_t i = 0; i < given->comm_patterns.count && tr_str_is_among(command, "triage ranks");
         i++)
        pass_on(text, "comm-pattern", given->comm_patterns.items[i]);
}

static struct tr_str next_command(struct tr_report *report, const struct tr_study *study,
                                  const struct tr_finding *finding, bool is_chosen) {
    const struct wording *wording = &wordings[finding->code];
    bool is_of_device = finding->code <= TR_FOUND_EXPOSED_COPIES; /* whatever the filters keep */
    bool compares_ranks =
        study->trace.processes.count > 1 && study->trace.processes.items->rank >= 0 &&
        finding->lever >= TR_COMPARE_RANKS && finding->lever <= TR_MORE_MICRO_BATCHES;
    bool has_roof = finding->code == TR_FOUND_UNDER_ROOF || finding->code == TR_FOUND_AT_ROOF;
    const char *command = is_chosen        ? "ticket"
                          : compares_ranks ? "ranks"
                                           : wording->command,
               *options = compares_ranks          ? ""
                          : is_chosen && has_roof ? "--roofline"
                                                  : wording->options;
    struct tr_buf text = {0};
    tr_buf_printf(&text, "tracer %s", command);
    tr_buf_shell_word(&text, tr_str_of(study->path));
    pass_on_options(&text, &study->selection, tr_str_of(command), options, is_of_device);
    if (wording->is_on_op) {
        tr_buf_puts(&text, " --op");
        tr_buf_shell_word(&text, finding->subject);
    }
    tr_buf_printf(&text, "%s%s", *options ? " " : "", options);
    return tr_report_take(report, &text);
}

/* The page drops a pointer to a section that it lacks. */
static void point_to_evidence(struct tr_report *report, const struct tr_finding *finding) {
    enum tr_finding_code code = finding->code;
    const char *table = code == TR_FOUND_SYNC ? TR_SYNCS_HEADING
                        : code == TR_FOUND_EXPOSED_COPIES || code == TR_FOUND_SHORT_KERNELS
                            ? TR_LAUNCHES_HEADING
                        : code == TR_FOUND_EXPOSED_COMM ? TR_EXPOSURE_HEADING
                        : code < TR_FOUND_EXPOSED_COMM  ? TR_GAPS_HEADING
                                                        : TR_RANKING_HEADING;
    struct tr_str row = code == TR_FOUND_GRAPH_REPLAY ? TR_STR("(unattributed: graph_replay)")
                        : code == TR_FOUND_OUTSIDE_OP ? TR_STR("(unattributed: outside_op)")
                        : wordings[code].is_on_op || code == TR_FOUND_SYNC ? finding->subject
                                                                           : TR_STR("");
    if (code <= TR_FOUND_EXPOSED_COPIES)
        tr_report_say(report, TR_POINTER, TR_STR(TR_TIMELINE_HEADING), TR_STR(""));
    tr_report_say(report, TR_POINTER, tr_str_of(table), row);
    if (code == TR_FOUND_UNDER_ROOF || code == TR_FOUND_AT_ROOF)
        tr_report_say(report, TR_POINTER, TR_STR(TR_ROOFLINE_HEADING), row);
}

struct tr_table *tr_view_findings(struct tr_report *report, const struct tr_triage *triage,
                                  const struct tr_group *chosen) {
    struct tr_table *table = TR_TABLE_NEW(report, finding_columns);
    tr_findings findings = {0};
    report->failed |= !tr_find_findings(triage, chosen, &findings);
    if (triage->judgement.verdict)
        tr_report_heading(report, "Findings, by the time at stake");
    if (triage->judgement.verdict && !findings.count)
        tr_report_note(report, "Nothing stands out.");
    for (size_t i = 0; i < findings.count && i < MOST_FINDINGS; i++) {
        const struct tr_finding *finding = &findings.items[i];
        const struct wording *wording = &wordings[finding->code];
        struct tr_str op = wording->is_on_op ? finding->subject : TR_STR(""),
                      evidence = evidence_of(report, triage, finding),
                      command = next_command(report, triage->study, finding, chosen);
        TR_TABLE_ADD(report, table, tr_words_value(wording->code), tr_optional_text(op),
                     tr_integer_value(finding->time), tr_text_value(evidence),
                     tr_words_value(levers[finding->lever]), tr_text_value(command),
                     tr_percent_value(finding->time, triage->wall.total),
                     tr_optional_text(finding->subject));
        tr_report_say(report, TR_SUBHEADING,
                      tr_report_printf(report, "%zu. %s", i + 1, wording->title),
                      shortened(report, op));
        tr_report_say(report, TR_NOTE, evidence, TR_STR(""));
        tr_report_note(report, "%s", levers[finding->lever]);
        point_to_evidence(report, finding);
        tr_report_say(report, TR_COMMAND, TR_STR(""), command);
    }
    tr_report_field(report, &tr_finding_fields, "findings", tr_table_value(table));
    free(findings.items);
    return table;
}
