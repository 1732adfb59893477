/* Nsight Systems: the machine and the session. */
#include "nsys.h"

static int64_t ordinal_key(int64_t pid, int64_t ordinal) {
    return (pid & 0xffffff) << 32 | (uint32_t)ordinal;
}

/* Work names its device by the process's CUDA ordinal, which older files do not translate. */
static void read_devices(struct tr_nsys *nsys) {
    struct tr_id_table gpu_ids = {0}, by_id = {0}, by_ordinal = {0};
    TR_VEC(struct tr_device) listed = {0};
    struct tr_scan scan =
        tr_scan_table(nsys->database, "TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId");
    while (tr_next_row(&scan))
        tr_id_table_add(&gpu_ids, ordinal_key(tr_number_at(&scan, 0), tr_number_at(&scan, 1)),
                        tr_number_at(&scan, 2));
    scan = tr_scan_table(nsys->database, "TARGET_INFO_GPU",
                         "id cuDevice $name computeMajor computeMinor smCount totalMemory");
    while (tr_next_row(&scan)) {
        struct tr_device device = {.name = tr_add_text(nsys->builder, tr_text_at(&scan, 2)),
                                   .major = tr_device_property(tr_number_at(&scan, 3)),
                                   .minor = tr_device_property(tr_number_at(&scan, 4)),
                                   .units = tr_device_property(tr_number_at(&scan, 5)),
                                   .memory = TR_MAX(tr_number_at(&scan, 6), 0)};
        int64_t id = tr_number_at(&scan, 0), ordinal = tr_number_at(&scan, 1);
        tr_id_table_add(&by_id, id, (int64_t)listed.count);
        if (device.units) /* else it is another maker's adapter */
            tr_id_table_add(&by_ordinal, ordinal < 0 ? id : ordinal, (int64_t)listed.count);
        TR_ADD_ROW(nsys->builder, &listed, device);
    }
    for (size_t i = 0; !nsys->builder->failed && listed.count && i < nsys->recording->gpus.count;
         i++) {
        struct tr_gpu gpu = nsys->recording->gpus.items[i];
        int64_t pid = nsys->recording->processes.items[gpu.process].pid,
                id = tr_id_table_find(&gpu_ids, ordinal_key(pid, gpu.number), -1),
                place = id < 0 ? tr_id_table_find(&by_ordinal, gpu.number, -1)
                               : tr_id_table_find(&by_id, id, -1);
        if (place >= 0)
            tr_describe_gpu(nsys->builder, gpu, listed.items[place]);
    }
    nsys->builder->failed |= gpu_ids.failed || by_id.failed || by_ordinal.failed;
    tr_id_table_free(&gpu_ids);
    tr_id_table_free(&by_id);
    tr_id_table_free(&by_ordinal);
    free(listed.items);
}

/* The environment is that of the command that nsys started, so it fits only a single process. */
static void read_rank(struct tr_nsys *nsys) {
    struct tr_recorded_process *only = NULL, found = {.rank = -1};
    for (size_t i = 0; i < nsys->recording->processes.count; i++) {
        if (nsys->recording->processes.items[i].has_work && only)
            return;
        only = nsys->recording->processes.items[i].has_work ? &nsys->recording->processes.items[i]
                                                            : only;
    }
    struct tr_scan scan = tr_scan_table(nsys->database, "META_DATA_CAPTURE", "$name $value");
    while (tr_next_row(&scan)) {
        struct tr_str value = tr_text_at(&scan, 1), name = tr_str_take(&value, '=');
        value = tr_str_after(value, tr_str_starts_with(value, "\""));
        if (tr_str_ends_with(tr_text_at(&scan, 0), ":ENVIRONMENT_VARIABLE"))
            tr_note_variable(&found, name, tr_str_take(&value, '"'));
    }
    /* NCCL may have shown only a group within the job. */
    if (only && found.rank >= 0 && (only->rank < 0 || found.size > only->size)) {
        only->rank = found.rank;
        only->size = found.size;
    }
}

void tr_read_nsys_target(struct tr_nsys *nsys) {
    struct tr_database *database = nsys->database;
    const char *export =
        tr_has_table(database, "META_DATA_EXPORT") ? "META_DATA_EXPORT" : "EXPORT_META_DATA";
    struct tr_setting schema =
        tr_read_setting(database, export, "$name $value", "EXPORT_SCHEMA_VERSION");
    tr_warn_of_newer_schema(database, &schema, 3);
    struct tr_setting product = tr_read_setting(database, export, "$name $value",
                                                "EXPORT_PRODUCT_VERSION"),
                      driver = tr_read_setting(database, "TARGET_INFO_SYSTEM_ENV", "$name $value",
                                               "CudaDriverVersion");
    tr_add_version(nsys->builder, TR_STR("nsys_version"), tr_str_of(product.text));
    tr_add_version(nsys->builder, TR_STR("cuda_driver_version"), tr_str_of(driver.text));
    struct tr_scan scan = tr_scan_table(database, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs");
    while (tr_next_row(&scan))
        tr_set_base_time(nsys->builder, tr_number_at(&scan, 0));
    read_devices(nsys);
    read_rank(nsys);
}
