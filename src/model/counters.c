#include "tracer/model/counters.h"

const char *const tr_sampled_stall_names[TR_STALLS] = {
    "SbidStall",  "DistStall", "SyncStall", "ControlStall", "InstrFetchStall",
    "PSDepStall", "PipeStall", "SendStall", "OtherStall"};

struct kernel_key {
    int64_t vendor, name, suffix, launch, op, op_dims, is_host_call;
};

static uint32_t find_or_add(struct tr_counters *counters, struct tr_counted_kernel kernel,
                            int64_t launch) {
    struct kernel_key key = {kernel.vendor,
                             kernel.key,
                             kernel.suffix,
                             launch,
                             kernel.op,
                             kernel.op_dims,
                             kernel.kind == TR_HOST_CALL};
    uint32_t id = tr_pool_intern_key(&counters->kernel_keys, &key, sizeof key);
    kernel.first_reading = kernel.last_reading = kernel.first_ip = TR_NONE;
    memset(kernel.first_launches, 0xff, sizeof kernel.first_launches);
    counters->failed |=
        !id || (id > counters->kernels.count && !TR_PUSH(&counters->kernels, kernel));
    if (counters->failed)
        return TR_NONE;
    counters->kernels.items[id - 1].folder =
        counters->files.items[counters->files.count - 1].folder;
    return id - 1;
}

struct tr_counter_file *tr_add_counter_file(struct tr_counters *counters, const char *path) {
    struct tr_str folder = tr_folder_of(path);
    struct tr_counter_file file = {
        .path = path,
        .folder = tr_pool_intern(&counters->folders, folder.size ? folder : TR_STR("./"))};
    counters->failed |= !file.folder ||
                        (file.folder > counters->devices.count &&
                         !TR_PUSH(&counters->devices, (struct tr_counted_device){0})) ||
                        !TR_PUSH(&counters->files, file);
    return counters->failed ? NULL : &counters->files.items[counters->files.count - 1];
}

/* Demangling is slow, so each spelling goes through it once. */
static uint32_t key_of(struct tr_counters *counters, struct tr_str name) {
    uint32_t id = tr_pool_intern(&counters->spellings, name);
    if (id > counters->keys_of_spellings.count) {
        uint32_t key = tr_pool_intern(&counters->strings, tr_kernel_key(&counters->scratch, name));
        counters->failed |= !TR_PUSH(&counters->keys_of_spellings, key);
    }
    return id && !counters->failed ? counters->keys_of_spellings.items[id - 1] : 0;
}

uint32_t tr_counted_like(struct tr_counters *counters, struct tr_counted_kernel like) {
    like.key = key_of(counters, tr_counter_text(counters, like.name));
    return find_or_add(counters, like, 0);
}

uint32_t tr_counted_kernel(struct tr_counters *counters, enum tr_vendor vendor,
                           const struct tr_suffixed_name *name) {
    struct tr_counted_kernel kernel = {.vendor = vendor,
                                       .name = tr_pool_intern(&counters->strings, name->name),
                                       .shape = name->shape,
                                       .kind = name->is_command ? TR_DRIVER_COMMAND
                                                                : TR_COUNTED_KERNEL};
    kernel.suffix = tr_pool_intern(&counters->strings, name->suffix);
    return tr_counted_like(counters, kernel);
}

const struct tr_counted_kernel *tr_shapeless_twin(const struct tr_counters *counters,
                                                  const struct tr_counted_kernel *kernel) {
    struct kernel_key key = {.vendor = kernel->vendor, .name = kernel->key};
    uint32_t id =
        tr_pool_find(&counters->kernel_keys, (struct tr_str){(const char *)&key, sizeof key});
    return kernel->suffix && id != TR_NONE ? &counters->kernels.items[id - 1] : NULL;
}

void tr_note_value(struct tr_counters *counters, struct tr_pending_value value) {
    counters->failed |= !TR_PUSH(&counters->pending, value);
}

static uint32_t in_lower_case(struct tr_counters *counters, uint32_t name) {
    struct tr_str text = tr_counter_text(counters, name);
    counters->scratch.count = 0;
    for (size_t i = 0; i < text.size; i++)
        tr_buf_putc(&counters->scratch, tr_lower(text.data[i]));
    return tr_pool_intern(&counters->strings, tr_buf_text(&counters->scratch));
}

static struct tr_reading *reading_of(struct tr_counters *counters, uint32_t index,
                                     const struct tr_pending_value *value) {
    uint32_t key[] = {index, value->name, value->unit};
    uint32_t id = tr_pool_intern_key(&counters->reading_keys, key, sizeof key);
    if (id > counters->readings.count) {
        struct tr_counted_kernel *kernel = &counters->kernels.items[index];
        struct tr_reading fresh = {.name = value->name,
                                   .unit = value->unit,
                                   .lower_name = in_lower_case(counters, value->name),
                                   .next = TR_NONE,
                                   .is_rate = value->is_rate,
                                   .is_quoted = value->is_quoted};
        if (!TR_PUSH(&counters->readings, fresh))
            return NULL;
        *(kernel->last_reading == TR_NONE ? &kernel->first_reading
                                          : &counters->readings.items[kernel->last_reading].next) =
            id - 1;
        kernel->last_reading = id - 1;
    }
    return id ? &counters->readings.items[id - 1] : NULL;
}

static void add_pending(struct tr_counters *counters, uint32_t kernel, double time,
                        bool opens_launch) {
    for (size_t i = 0; !counters->failed && i < counters->pending.count; i++) {
        const struct tr_pending_value *value = &counters->pending.items[i];
        struct tr_reading *reading = reading_of(counters, kernel, value);
        counters->failed = !reading;
        if (!reading)
            return;
        reading->sum += value->value;
        reading->timed_sum += value->is_rate ? value->value * time : 0;
        reading->time += time;
        reading->rows++;
        reading->launches += opens_launch || !reading->launches;
    }
}

/* Each file is another run of the same launches. */
static struct tr_counted_kernel *in_this_file(struct tr_counters *counters, uint32_t index) {
    struct tr_counted_kernel *kernel = &counters->kernels.items[index];
    if (kernel->file != counters->files.count)
        kernel->launches_in_file = kernel->calls_in_file = 0;
    kernel->file = (uint32_t)counters->files.count;
    return kernel;
}

static void add_row(struct tr_counters *counters, uint32_t index, double time,
                    enum tr_row_kind kind) {
    struct tr_counted_kernel *kernel = in_this_file(counters, index);
    kernel->launches_in_file += kind == TR_NEW_LAUNCH || !kernel->launches_in_file;
    kernel->launches = TR_MAX(kernel->launches, kernel->launches_in_file);
    kernel->timed_rows += time > 0 && kind == TR_NEW_LAUNCH;
    kernel->row_time += kind == TR_MORE_COUNTERS ? 0 : time;
    add_pending(counters, index, time, kind != TR_NEXT_INTERVAL);
}

void tr_commit_row(struct tr_counters *counters, uint32_t kernel, double time,
                   enum tr_row_kind kind) {
    if (!counters->failed) {
        add_row(counters, kernel, time, kind);
        const struct tr_counted_kernel *whole = &counters->kernels.items[kernel];
        uint64_t number = whole->launches_in_file;
        struct tr_counted_kernel one = {
            whole->vendor,         whole->name,          whole->key,
            whole->suffix,         .op = whole->op,      .op_dims = whole->op_dims,
            .shape = whole->shape, .is_one_launch = true};
        uint32_t own =
            number <= TR_FIRST_LAUNCHES ? find_or_add(counters, one, (int64_t)number) : TR_NONE;
        if (own != TR_NONE) {
            counters->kernels.items[kernel].first_launches[number - 1] = own;
            add_row(counters, own, time, kind);
        }
    }
    counters->pending.count = 0;
}

void tr_commit_properties(struct tr_counters *counters, uint32_t kernel) {
    add_pending(counters, kernel, 0, true);
    counters->pending.count = 0;
}

void tr_add_calls(struct tr_counters *counters, uint32_t index, uint64_t calls, double time) {
    if (counters->failed)
        return;
    struct tr_counted_kernel *kernel = in_this_file(counters, index);
    kernel->calls += calls;
    kernel->calls_in_file += calls;
    kernel->most_calls = TR_MAX(kernel->most_calls, kernel->calls_in_file);
    kernel->call_time += time;
}

void tr_add_samples(struct tr_counters *counters, uint32_t kernel,
                    const struct tr_ip_samples *samples) {
    if (counters->failed)
        return;
    uint64_t key[] = {kernel, samples->ip};
    uint32_t id = tr_pool_intern_key(&counters->ip_keys, key, sizeof key),
             *first = &counters->kernels.items[kernel].first_ip;
    struct tr_ip_samples fresh = {.ip = samples->ip,
                                  .next = *first,
                                  .first_instruction = samples->first_instruction,
                                  .instructions_end = samples->instructions_end};
    bool is_new = id > counters->ips.count;
    counters->failed = !id || (is_new && !TR_PUSH(&counters->ips, fresh));
    if (counters->failed)
        return;
    *first = is_new ? id - 1 : *first;
    counters->ips.items[id - 1].active += samples->active;
    for (size_t i = 0; i < TR_STALLS; i++)
        counters->ips.items[id - 1].stalls[i] += samples->stalls[i];
}

double tr_reading_value(const struct tr_reading *reading) {
    if (!reading->is_rate)
        return reading->sum / (double)reading->launches;
    return reading->time > 0 ? reading->timed_sum / reading->time
                             : reading->sum / (double)reading->rows;
}

bool tr_counters_failed(const struct tr_counters *counters) {
    return counters->failed || counters->strings.failed || counters->spellings.failed ||
           counters->scratch.failed;
}

void tr_counters_free(struct tr_counters *counters) {
    tr_pool_free(&counters->strings);
    tr_pool_free(&counters->folders);
    tr_pool_free(&counters->kernel_keys);
    tr_pool_free(&counters->spellings);
    tr_pool_free(&counters->reading_keys);
    tr_pool_free(&counters->ip_keys);
    free(counters->keys_of_spellings.items);
    free(counters->kernels.items);
    free(counters->readings.items);
    free(counters->ips.items);
    free(counters->instructions.items);
    free(counters->devices.items);
    tr_pool_free(&counters->log.primitives);
    free(counters->log.runs.items);
    free(counters->files.items);
    free(counters->pending.items);
    free(counters->warnings.items);
    tr_buf_free(&counters->scratch);
}
