#include "tracer/analysis/sum.h"

#include <stdio.h>

static struct tr_str text_in(const struct tr_op_totals *totals, uint32_t id) {
    return tr_pool_text(totals->texts, id);
}

static uint32_t adopt(struct tr_sum *sum, const struct tr_op_totals *from, uint32_t id) {
    return tr_pool_intern(sum->totals.texts, text_in(from, id));
}

static bool add_tally(struct tr_tally *tally, const struct tr_tally *more) {
    if (tally->time > INT64_MAX - more->time ||
        tally->inferred_time > INT64_MAX - more->inferred_time ||
        tally->launches > INT64_MAX - more->launches)
        return false;
    tr_tally_add(tally, more);
    return true;
}

static bool refuse_size(struct tr_error *error) {
    return tr_fail(error, TR_LIMIT, "GPU times add up to more than the limit of 292 years");
}

static struct tr_entry_key adopt_key(struct tr_sum *sum, const struct tr_op_totals *from,
                                     struct tr_entry_key key) {
    key.op = adopt(sum, from, key.op);
    for (size_t k = 0; k < TR_SHAPE_ARRAYS; k++)
        key.texts.arrays[k] = adopt(sum, from, key.texts.arrays[k]);
    return key;
}

/* Parts that all have one median give it to the whole. Otherwise it would take every duration. */
static void add_median(struct tr_entry *entry, const struct tr_entry *more) {
    if (!entry->tally.launches)
        entry->median = more->median;
    else
        entry->median.is_known &= more->median.is_known && more->median.time == entry->median.time;
}

static bool add_sets(struct tr_sum *sum, const struct tr_op_totals *from, struct tr_error *error) {
    for (size_t i = 0; i < from->sets.count; i++) {
        const struct tr_set_entry *more = &from->sets.items[i];
        struct tr_set_key key = {adopt_key(sum, from, more->key.variant), more->key.is_of_group,
                                 adopt(sum, from, more->key.names)};
        uint32_t id = tr_pool_intern_key(&sum->set_keys, &key, sizeof key);
        if (!id || (id > sum->totals.sets.count &&
                    !TR_PUSH(&sum->totals.sets, (struct tr_set_entry){.key = key})))
            return tr_out_of_memory(error);
        struct tr_set_entry *set = &sum->totals.sets.items[id - 1];
        set->calls += more->calls;
        if (__builtin_add_overflow(set->time, more->time, &set->time))
            return refuse_size(error);
    }
    return true;
}

static bool add_entries(struct tr_sum *sum, bool groups, const struct tr_op_totals *from,
                        struct tr_error *error) {
    const tr_entries *more = groups ? &from->groups : &from->entries;
    tr_entries *entries = groups ? &sum->totals.groups : &sum->totals.entries;
    for (size_t i = 0; i < more->count; i++) {
        struct tr_entry fresh = {.key = adopt_key(sum, from, more->items[i].key),
                                 .work_kind = more->items[i].work_kind};
        uint32_t id = tr_pool_intern_key(&sum->keys[groups], &fresh.key, sizeof fresh.key);
        if (!id || (id > entries->count && !TR_PUSH(entries, fresh)))
            return tr_out_of_memory(error);
        struct tr_entry *entry = &entries->items[id - 1];
        entry->calls += more->items[i].calls;
        add_median(entry, &more->items[i]);
        entry->work_kind = TR_MIN(entry->work_kind, fresh.work_kind);
        if (!add_tally(&entry->tally, &more->items[i].tally))
            return refuse_size(error);
    }
    return true;
}

static void adopt_kind(struct tr_sum *sum, const struct tr_op_totals *from,
                       struct tr_step_kind *kind) {
    kind->phase = adopt(sum, from, (uint32_t)kind->phase);
}

static bool add_mix(struct tr_sum *sum, const struct tr_op_totals *from) {
    const struct tr_step_mix *more = &from->mix;
    struct tr_step_mix *mix = &sum->totals.mix;
    mix->is_partly_unknown |=
        more->is_partly_unknown || (from->total.launches && !more->kinds.count);
    mix->has_only_ops |= more->has_only_ops;
    bool done = true;
    for (size_t i = 0; done && i < more->kinds.count; i++) {
        struct tr_kind_total total = more->kinds.items[i];
        adopt_kind(sum, from, &total.kind);
        total.first += mix->entries.count;
        total.first_group += mix->entries.count;
        total.end += mix->entries.count;
        done = TR_PUSH(&mix->kinds, total);
    }
    for (size_t i = 0; done && i < more->entries.count; i++) {
        struct tr_entry entry = more->entries.items[i];
        entry.key = adopt_key(sum, from, entry.key);
        done = TR_PUSH(&mix->entries, entry);
    }
    return done;
}

static bool add_step_times(struct tr_sum *sum, const struct tr_op_totals *from) {
    const struct tr_step_times *more = &from->step_times;
    struct tr_step_times *times = &sum->totals.step_times;
    times->was_not_saved |= more->was_not_saved && from->total.launches;
    times->has_no_marks |=
        more->has_no_marks || (from->total.launches && !more->steps.count && !more->incomplete);
    times->incomplete += more->incomplete;
    bool done = true;
    for (size_t i = 0; done && i < more->steps.count; i++) {
        struct tr_timed_step step = more->steps.items[i];
        adopt_kind(sum, from, &step.kind);
        done = TR_PUSH(&times->steps, step);
    }
    for (size_t i = 0; done && i < more->causes.count; i++) {
        struct tr_cause_time cause = more->causes.items[i];
        cause.name = adopt(sum, from, cause.name);
        adopt_kind(sum, from, &cause.kind);
        done = TR_PUSH(&times->causes, cause);
    }
    return done;
}

/* Each input may have had a capture of its own, so only having one counts. */
static bool check_selection(struct tr_sum *sum, const struct tr_op_totals *more,
                            struct tr_error *error) {
    struct tr_op_totals *whole = &sum->totals;
    for (size_t i = 0; i < TR_SELECTIONS; i++) {
        uint32_t given = adopt(sum, more, more->selection[i]);
        bool is_free = i == TR_SELECTED_CAPTURE && sum->captures_may_differ;
        if (!sum->terms || (is_free && !whole->selection[i]))
            whole->selection[i] = given;
        if (is_free)
            continue;
        if (i == TR_SELECTED_CAPTURE ? !given != !whole->selection[i]
                                     : given != whole->selection[i])
            return tr_fail(error, TR_NO_MATCH,
                           "the selections differ, so they are not summed: --%s is '%s' for %s and "
                           "'%s' for %s",
                           tr_selected_key(i), text_in(whole, whole->selection[i]).data,
                           whole->path, text_in(whole, given).data, more->path);
    }
    return true;
}

bool tr_sum_add(struct tr_sum *sum, const struct tr_op_totals *more, struct tr_error *error) {
    struct tr_op_totals *whole = &sum->totals;
    whole->path = sum->terms ? whole->path : more->path;
    if (!check_selection(sum, more, error) || !add_entries(sum, false, more, error) ||
        !add_entries(sum, true, more, error) || !add_sets(sum, more, error))
        return false;
    if (more->total.launches)
        whole->recomputation.is_known = more->recomputation.is_known &&
                                        (whole->recomputation.is_known || !whole->total.launches);
    if (!add_tally(&whole->total, &more->total) ||
        !add_tally(&whole->recomputation.tally, &more->recomputation.tally) ||
        !add_tally(&whole->attributed, &more->attributed) ||
        !add_tally(&whole->filtered_out, &more->filtered_out) ||
        !add_tally(&whole->replayed, &more->replayed) ||
        __builtin_add_overflow(whole->steps, more->steps, &whole->steps))
        return refuse_size(error);
    bool done = add_step_times(sum, more) && add_mix(sum, more);
    for (size_t i = 0; done && i < more->sources.count; i++) {
        struct tr_source_row source = more->sources.items[i];
        source.path = adopt(sum, more, source.path);
        source.format = adopt(sum, more, source.format);
        source.devices = adopt(sum, more, source.devices);
        done = TR_PUSH(&whole->sources, source);
    }
    bool is_named = more->saved && more->sources.count > 1;
    for (size_t i = 0; done && i < more->warnings.count; i++) {
        struct tr_warning warning = more->warnings.items[i];
        warning.code = text_in(whole, tr_pool_intern(whole->texts, tr_str_of(warning.code))).data;
        done = tr_merge_warning(&whole->warnings, warning, is_named ? NULL : more->path,
                                !i && more->partial && !whole->partial);
    }
    whole->partial |= more->partial;
    whole->lacks_ops |= more->lacks_ops;
    whole->memory.bytes = TR_MAX(whole->memory.bytes, more->memory.bytes);
    whole->memory.is_doubtful |= more->memory.is_doubtful;
    sum->terms++;
    return (done && !whole->texts->failed) || tr_out_of_memory(error);
}

static enum tr_reason reason_named(struct tr_str name) {
    unsigned reason = TR_GRAPH_REPLAY;
    while (reason < TR_NO_LAUNCH && !tr_str_is(name, tr_reason_name((enum tr_reason)reason)))
        reason++;
    return (enum tr_reason)reason;
}

static size_t entry_at(const struct tr_sum *sum, bool groups, struct tr_entry_key key) {
    return tr_pool_find(&sum->keys[groups], (struct tr_str){(const char *)&key, sizeof key}) - 1;
}

static bool rank_entries(const struct tr_sum *sum, bool groups, const struct tr_trace *trace,
                         struct tr_ranking *ranking) {
    const tr_entries *entries = groups ? &sum->totals.groups : &sum->totals.entries;
    uint32_t *row_of = tr_array_new(entries->count, sizeof *row_of); /* of a group or a variant */
    bool done = row_of != NULL;
    for (size_t i = 0; done && i < entries->count; i++) {
        const struct tr_entry *entry = &entries->items[i];
        struct tr_entry_key owner = {TR_OP_ENTRY, entry->key.op, entry->key.unattributed, {{0}}};
        struct tr_str name = tr_text(trace, entry->key.op);
        row_of[i] = (uint32_t)(entry->key.kind == TR_OP_ENTRY ? ranking->groups.count
                                                              : ranking->variants.count);
        uint32_t group = row_of[entry_at(sum, groups, owner)];
        if (entry->key.kind == TR_OP_ENTRY)
            done = TR_PUSH(&ranking->groups,
                           ((struct tr_group){.tally = entry->tally,
                                              .name = name,
                                              .calls = entry->calls,
                                              .reason = owner.unattributed ? reason_named(name)
                                                                           : TR_ATTRIBUTED}));
        else if (entry->key.kind == TR_KERNEL_ENTRY)
            done = TR_PUSH(&ranking->kernels,
                           ((struct tr_kernel_row){entry->tally, group, entry->key.texts.arrays[0],
                                                   entry->work_kind, entry->median}));
        else
            done = TR_PUSH(&ranking->variants,
                           ((struct tr_variant_row){entry->tally, entry->calls, group,
                                                    entry->key.texts, 0, NULL}));
    }
    for (size_t i = 0; done && i < sum->totals.sets.count; i++) {
        const struct tr_set_entry *set = &sum->totals.sets.items[i];
        done =
            set->key.is_of_group != groups ||
            TR_PUSH(&ranking->sets,
                    ((struct tr_kernel_set){tr_text(trace, set->key.names), set->calls, set->time,
                                            row_of[entry_at(sum, groups, set->key.variant)]}));
    }
    free(row_of);
    if (done)
        tr_sort_ranking(trace, ranking);
    ranking->total = sum->totals.total;
    ranking->attributed = sum->totals.attributed;
    return done;
}

static bool find_likely_ops(struct tr_study *study) {
    size_t names = tr_pool_size(&study->trace.strings);
    uint32_t *likely = study->likely_ops = tr_array_new(names, sizeof *likely);
    for (size_t i = 0; likely && i < study->ranking.groups.count; i++) {
        const struct tr_group *op = &study->ranking.groups.items[i];
        for (size_t k = 0; op->reason == TR_ATTRIBUTED && k < op->kernel_count; k++)
            likely[op->kernels[k].name] = likely[op->kernels[k].name]
                                              ? TR_NONE
                                              : tr_pool_find(&study->trace.strings, op->name);
    }
    for (size_t i = 0; likely && i < names; i++)
        likely[i] = likely[i] == TR_NONE ? 0 : likely[i];
    return likely != NULL;
}

bool tr_study_of_sum(const struct tr_sum *sum, struct tr_study *study,
                     struct tr_regrouping *regrouping) {
    const struct tr_op_totals *totals = &sum->totals;

    for (size_t i = TR_SELECTED_STEP; i < TR_SELECTIONS; i++)
        study->selection.all[i] =
            totals->selection[i] ? text_in(totals, totals->selection[i]).data : NULL;
    study->sum = totals;
    study->filtered_out = totals->filtered_out;
    study->replayed = totals->replayed;
    study->step_count = (size_t)totals->steps;
    study->trace.partial = totals->partial;
    if (regrouping)
        regrouping->recomputation = totals->recomputation;

    for (size_t i = 0; i < totals->sources.count; i++) {
        study->trace.events += totals->sources.items[i].events;
        study->trace.traits.has_framework_ops |= totals->sources.items[i].traits.has_framework_ops;
    }
    bool done = tr_append_warnings(&study->trace.warnings, &totals->warnings);
    struct tr_str device = tr_device_other_than(totals, TR_STR("")),
                  other = tr_device_other_than(totals, device);
    done = done && tr_warn(&study->trace.warnings, "mixed_devices", other.size > 0,
                           "this sums the time of different devices, such as %.*s and %.*s",
                           TR_STR_ARGS(device), TR_STR_ARGS(other));
    return done && rank_entries(sum, false, &study->trace, &study->ranking) &&
           (!regrouping || rank_entries(sum, true, &study->trace, &regrouping->ranking)) &&
           find_likely_ops(study);
}

void tr_sum_free(struct tr_sum *sum) {
    tr_op_totals_free(&sum->totals);
    tr_pool_free(&sum->keys[0]);
    tr_pool_free(&sum->keys[1]);
    tr_pool_free(&sum->set_keys);
}
