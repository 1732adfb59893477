/* Joins what the files say of each kernel. */
#include "tracer/analysis/diagnosis.h"

#include "tracer/base/sort.h"

struct tr_expectation tr_no_expectation(void) {
    return (struct tr_expectation){
        .cost = {.flops = NAN, .bytes = NAN}, .read = NAN, .written = NAN};
}

static bool has_measurements(const struct tr_counted_kernel *kernel) {
    return kernel->launches || kernel->calls;
}

static void take_times(struct tr_kernel_diagnosis *found, const struct tr_counted_kernel *from) {
    double *values = found->figures.values;
    values[TR_Q_WINDOW] =
        tr_known_or(values[TR_Q_WINDOW], tr_ratio(from->row_time, (double)from->timed_rows));
    values[TR_Q_TIME] =
        tr_known_or(values[TR_Q_TIME], tr_ratio(from->call_time, (double)from->calls));
    found->launches = TR_MAX(found->launches, TR_MAX(from->launches, from->most_calls));
}

/* A twin's counters and times belong to a shape only if there is no other. */
static void read_kernel(const struct tr_counters *counters, struct tr_kernel_diagnosis *found,
                        bool is_only_shape) {
    struct tr_figures *figures = &found->figures;
    found->expected = tr_no_expectation();
    tr_clear_figures(figures);
    tr_read_figures(counters, found->kernel, figures);
    take_times(found, found->kernel);
    if (found->twin && (is_only_shape || !found->twin->launches))
        tr_read_figures(counters, found->twin, figures);
    if (found->twin && is_only_shape)
        take_times(found, found->twin);
    found->is_short = figures->values[TR_Q_WINDOW] > 2 * figures->values[TR_Q_TIME];
    figures->values[TR_Q_TIME] =
        tr_known_or(figures->values[TR_Q_TIME], figures->values[TR_Q_WINDOW]);
    found->total_time = tr_known_or(figures->values[TR_Q_TIME], 0) * (double)found->launches;
}

static double all_flops(const struct tr_kernel_diagnosis *kernel) {
    return tr_known_or(kernel->figures.values[TR_Q_COUNTED_FLOPS], 0) * (double)kernel->launches;
}

static int longest_first(const void *first, const void *second, void *unused) {
    const struct tr_kernel_diagnosis *a = first, *b = second;
    (void)unused;
    int order = TR_ORDER(b->total_time, a->total_time);
    order = order ? order : TR_ORDER(b->code->samples, a->code->samples);
    order = order ? order : TR_ORDER(all_flops(b), all_flops(a));
    return order ? order : TR_ORDER(a->kernel, b->kernel);
}

/* Samples without a launch shape are gathered once for all shapes. The width helps choose a dump.
 */
static bool share_code(struct tr_diagnosis *diagnosis, struct tr_pool *keys,
                       struct tr_kernel_diagnosis *found) {
    const struct tr_counted_kernel *own = found->kernel,
                                   *sampled =
                                       found->twin && own->first_ip == TR_NONE ? found->twin : own;
    int64_t key[] = {own->vendor, own->key, own->shape.width, sampled->first_ip};
    uint32_t id = tr_pool_intern_key(keys, key, sizeof key);
    if (!id)
        return false;
    found->code = &diagnosis->codes[id - 1];
    if (id <= diagnosis->code_count)
        return true;
    diagnosis->code_count++;
    return tr_gather_samples(&diagnosis->counters, sampled, found->code);
}

/* A key of `places`, or its first half. */
struct place {
    uint32_t key, suffix, op, op_dims;
};

static struct tr_str by_name(const struct place *place) {
    return (struct tr_str){(const char *)place, sizeof place->key};
}

static struct tr_str by_name_and_shape(const struct place *place) {
    return (struct tr_str){(const char *)place, sizeof *place};
}

static bool index_places(struct tr_diagnosis *diagnosis) {
    bool done = true;
    for (uint32_t i = 0; done && i < diagnosis->kernels.count; i++) {
        const struct tr_counted_kernel *kernel = diagnosis->kernels.items[i].kernel;
        struct place place = {kernel->key, kernel->suffix, kernel->op, kernel->op_dims};
        done = tr_post(&diagnosis->places, by_name(&place), i) &&
               tr_post(&diagnosis->places, by_name_and_shape(&place), i);
    }
    return done;
}

bool tr_list_counted_kernels(struct tr_diagnosis *diagnosis) {
    const struct tr_counters *counters = &diagnosis->counters;
    const struct tr_counted_kernel *all = counters->kernels.items;
    uint32_t *shapes = tr_array_new(counters->kernels.count, sizeof *shapes);
    struct tr_pool code_keys = {0};
    diagnosis->codes = tr_array_new(counters->kernels.count, sizeof *diagnosis->codes);
    bool done = shapes && diagnosis->codes;
    for (size_t i = 0; done && i < counters->kernels.count; i++) {
        const struct tr_counted_kernel *twin = tr_shapeless_twin(counters, &all[i]);
        if (twin && !all[i].is_one_launch)
            shapes[twin - all]++;
    }
    for (size_t i = 0; done && i < counters->kernels.count; i++) {
        if (all[i].is_one_launch || all[i].kind != TR_COUNTED_KERNEL || shapes[i] == 1 ||
            (shapes[i] && !has_measurements(&all[i])))
            continue;
        struct tr_kernel_diagnosis found = {.kernel = &all[i],
                                            .twin = tr_shapeless_twin(counters, &all[i])};
        read_kernel(counters, &found, found.twin && shapes[found.twin - all] == 1);
        /* Its time is that of its shapes, which are listed too. */
        diagnosis->total_time += shapes[i] ? 0 : found.total_time;
        done = share_code(diagnosis, &code_keys, &found) && TR_PUSH(&diagnosis->kernels, found);
    }
    free(shapes);
    TR_SORT_ITEMS(diagnosis->kernels, longest_first, NULL);
    tr_pool_free(&code_keys);
    return done && index_places(diagnosis);
}

static void take_from_dump(struct tr_figures *figures, unsigned quantity, double value) {
    tr_offer_figure(figures, quantity, value, tr_counters_for(TR_INTEL, quantity));
}

static void derive(const struct tr_counters *counters, const struct tr_counter_options *options,
                   struct tr_kernel_diagnosis *kernel) {
    kernel->counted_peak = TR_PEAKS;
    kernel->stated_peak = NAN;
    if (kernel->kernel->vendor == TR_NVIDIA)
        tr_read_nvidia_figures(counters, kernel);
    if (kernel->kernel->vendor == TR_AMD)
        tr_read_amd_figures(counters, tr_device_of_kernel(counters, kernel->kernel), options->cores,
                            kernel);
    tr_draw_portrait(kernel);
    tr_place_under_roof(options, kernel);
    tr_route_kernel(&options->thresholds, kernel);
}

bool tr_diagnose_kernel(const struct tr_counters *counters,
                        const struct tr_counter_options *options,
                        struct tr_kernel_diagnosis *kernel) {
    const struct tr_dump *dump = kernel->code->dump;
    if (dump && dump->registers)
        take_from_dump(&kernel->figures, TR_Q_REGISTERS, (double)dump->registers);
    if (dump && dump->path)
        take_from_dump(&kernel->figures, TR_Q_SPILL, (double)dump->spill_bytes);
    kernel->roof = options->roof;
    tr_roof_of_device(tr_counter_text(counters, kernel->kernel->device), &kernel->roof);
    if (kernel->kernel->vendor == TR_AMD)
        tr_choose_amd_roof(counters, kernel);
    derive(counters, options, kernel);
    if (!tr_place_samples(counters, kernel->code))
        return false;
    tr_note_main_loop(kernel->code, &kernel->figures);
    return true;
}

bool tr_diagnose_launch(const struct tr_counters *counters,
                        const struct tr_counter_options *options,
                        const struct tr_kernel_diagnosis *whole, size_t number,
                        struct tr_kernel_diagnosis *launch) {
    uint32_t index = number < TR_FIRST_LAUNCHES ? whole->kernel->first_launches[number] : TR_NONE;
    if (index == TR_NONE)
        return false;
    struct tr_hot_code no_samples = {0};
    *launch = (struct tr_kernel_diagnosis){.kernel = &counters->kernels.items[index],
                                           .code = &no_samples,
                                           .roof = whole->roof,
                                           .has_measured_peaks = whole->has_measured_peaks};
    read_kernel(counters, launch, false);
    launch->expected = whole->expected;
    derive(counters, options, launch);
    launch->code = NULL;
    return true;
}

struct tr_kernel_diagnosis *tr_counterpart(const struct tr_diagnosis *other,
                                           const struct tr_diagnosis *own,
                                           const struct tr_kernel_diagnosis *kernel) {
    const struct tr_pool *strings = &other->counters.strings;
    struct place place = {
        tr_pool_find(strings, tr_counter_text(&own->counters, kernel->kernel->key)),
        tr_pool_find(strings, tr_counter_text(&own->counters, kernel->kernel->suffix)),
        tr_pool_find(strings, tr_counter_text(&own->counters, kernel->kernel->op)),
        tr_pool_find(strings, tr_counter_text(&own->counters, kernel->kernel->op_dims))};
    tr_indexes same = tr_posted(&other->places, by_name_and_shape(&place)),
               named = tr_posted(&other->places, by_name(&place));
    if (same.count)
        return &other->kernels.items[same.items[0]];
    /* A lever may change the launch shape. */
    return named.count == 1 ? &other->kernels.items[named.items[0]] : NULL;
}

void tr_diagnosis_free(struct tr_diagnosis *diagnosis) {
    for (size_t i = 0; i < diagnosis->code_count; i++)
        tr_hot_code_free(&diagnosis->codes[i]);
    free(diagnosis->codes);
    tr_postings_free(&diagnosis->places);
    free(diagnosis->kernels.items);
    free(diagnosis->primitives.totals.items);
    tr_counters_free(&diagnosis->counters);
}

void tr_append_kernel_label(struct tr_buf *to, const struct tr_counters *counters,
                            const struct tr_counted_kernel *kernel) {
    tr_buf_append(to, tr_counter_text(counters, kernel->name));
    if (kernel->suffix)
        tr_buf_printf(to, "[%s]", tr_counter_text(counters, kernel->suffix).data);
    if (kernel->op)
        tr_buf_printf(to, " under %s%s%s", tr_counter_text(counters, kernel->op).data,
                      kernel->op_dims ? " " : "", tr_counter_text(counters, kernel->op_dims).data);
}
