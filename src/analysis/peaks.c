#include "devices.h"

#include "tracer/base/choice.h"

const char *tr_peak_key(enum tr_peak peak) {
    static const char *const keys[TR_PEAKS] = {
        "fp64_vector_tflops", "fp64_matrix_tflops", "fp32_vector_tflops", "fp32_matrix_tflops",
        "tf32_tflops",        "fp16_tflops",        "bf16_tflops",        "fp8_tflops",
        "int8_tops",          "fp4_tflops",         "mem_bw_gb_s",        "l2_bw_gb_s",
        "l1_bw_gb_s"};
    return keys[peak];
}

static struct tr_roof roof_of(const struct tr_known_device *device, int partitions,
                              const char *origin) {
    bool from_vendor = tr_str_is_among(tr_str_of(device->name), "MI210 MI300X");
    struct tr_roof roof = {device->name,
                           origin,
                           !from_vendor,
                           .partitions = partitions,
                           .units = device->units / partitions,
                           .cache_megabytes = device->cache_megabytes,
                           .achieved_by = device->achieved_by};
    for (size_t i = 0; i < TR_PEAKS; i++) {
        roof.peaks[i] = device->peaks[i] / partitions;
        roof.achievable[i] = device->achievable[i] / partitions;
    }
    return roof;
}

/* A partitioned device keeps its name, and has fewer units. AMD's parts are equal, so each gets a
 * share of the peaks. 0 if the units fit neither the whole nor a part. */
static int partitions_of(const struct tr_known_device *device, const struct tr_device *recorded) {
    enum {
        MOST_PARTITIONS = 8
    };
    if (!device->units || recorded->units <= 0 || device->units == recorded->units)
        return 1;
    int parts = device->units / recorded->units;
    return tr_str_starts_with(tr_str_of(device->name), "MI3") && parts <= MOST_PARTITIONS &&
                   parts * recorded->units == device->units
               ? parts
               : 0;
}

static bool has_name(const struct tr_known_device *device, struct tr_str name) {
    for (struct tr_str names = tr_str_of(device->recorded_names); names.size;) {
        struct tr_str known = tr_str_take(&names, '|');
        if (known.size == name.size && tr_str_contains_nocase(known, name))
            return true;
    }
    return false;
}

bool tr_roof_named(const char *typed, struct tr_roof *roof, struct tr_error *error) {
    struct tr_str names[TR_KNOWN_DEVICES], wanted = tr_str_of(typed);
    size_t index = TR_KNOWN_DEVICES;
    for (size_t i = 0; i < TR_KNOWN_DEVICES; i++) {
        names[i] = tr_str_of(tr_known_devices[i].name);
        index = tr_str_is_nocase(wanted, tr_known_devices[i].name) ||
                        has_name(&tr_known_devices[i], wanted)
                    ? i
                    : index;
    }
    if (index == TR_KNOWN_DEVICES &&
        !tr_choose((struct tr_choices){"built-in GPU", names, TR_COUNT(names)}, wanted, &index,
                   error)) {
        error->code = TR_USAGE;
        return false;
    }
    *roof = roof_of(&tr_known_devices[index], 1, "--gpu");
    return true;
}

void tr_roof_of_device(struct tr_str name, struct tr_roof *roof) {
    for (size_t i = 0; !roof->name && i < TR_KNOWN_DEVICES; i++) {
        if (has_name(&tr_known_devices[i], name))
            *roof = roof_of(&tr_known_devices[i], 1, "its name");
    }
}

static const struct tr_known_device *identify(const struct tr_trace *trace,
                                              const struct tr_device *recorded) {
    struct tr_str name = tr_text(trace, recorded->name);
    bool is_generic = !name.size || tr_str_is(name, "AMD Radeon Graphics") ||
                      tr_str_is(name, "NVIDIA H100") || tr_str_starts_with(name, "NVIDIA A100-PG");
    for (size_t i = 0; i < TR_KNOWN_DEVICES; i++) {
        const struct tr_known_device *device = &tr_known_devices[i];
        double memory_ratio =
            device->gigabytes > 0 ? (double)recorded->memory / 1e9 / device->gigabytes : 0;

        if (is_generic
                ? device->major == recorded->major && device->minor == recorded->minor &&
                      device->units == recorded->units && memory_ratio > 0.98 && memory_ratio < 1.02
                : has_name(device, name) && partitions_of(device, recorded))
            return device;
    }
    return NULL;
}

/* A TPU states one peak for all arithmetic: that of its matrix units in bf16. */
static struct tr_roof stated_roof(const struct tr_trace *trace, const struct tr_device *device) {
    return (struct tr_roof){device->name ? tr_text(trace, device->name).data : "TPU", "the trace",
                            .peaks = {[TR_BF16] = (double)device->peak_flops / 1e12,
                                      [TR_BANDWIDTH] = (double)device->peak_bandwidth / 1e9},
                            .partitions = 1};
}

void tr_detect_roof(const struct tr_study *study, struct tr_roof *roof) {
    const struct tr_known_device *found = NULL;
    int partitions = 0;
    for (size_t i = 0; !roof->name && i < study->devices.count; i++) {
        const struct tr_device *recorded = tr_trace_device(&study->trace, study->devices.items[i]);
        const struct tr_known_device *device = recorded ? identify(&study->trace, recorded) : NULL;
        if (recorded && recorded->peak_bandwidth && !found) {
            *roof = stated_roof(&study->trace, recorded);
            return;
        }
        if (!device ||
            (found && (found != device || partitions != partitions_of(device, recorded))))
            return;
        found = device;
        partitions = partitions_of(device, recorded);
    }
    if (found)
        *roof = roof_of(found, partitions, "deviceProperties");
}
