/* Which planes and lines of an XPlane hold work, and on which devices. */
#include "xplane.h"

#include "../importer.h"

#include <inttypes.h>

enum {
    SPACE_PLANES = 1
};

/* There is no magic, but the first plane's name comes early. */
static enum tr_likeness sniff(struct tr_str head) {
    struct tr_proto_field plane, field = {0};
    if (!tr_peek_field(&head, &plane) || plane.number != SPACE_PLANES)
        return TR_UNLIKE;
    for (int i = 0; i < 2 && field.number < 2; i++) {
        if (!tr_peek_field(&plane.bytes, &field))
            return TR_UNLIKE;
    }
    return field.number == 2 && (tr_str_starts_with(field.bytes, "/host:") ||
                                 tr_str_starts_with(field.bytes, "/device:") ||
                                 tr_str_is(field.bytes, "Task Environment"))
               ? TR_CERTAINLY
               : TR_UNLIKE;
}

static int64_t rate_of(const struct tr_stats *stats, enum tr_stat stat, double unit) {
    double rate = tr_stat(stats, stat).real * unit;
    return rate > 0 && rate < 9e18 ? (int64_t)rate : 0;
}

static void describe_device(struct tr_plane *plane, const struct tr_stats *stats) {
    struct tr_builder *builder = plane->space->recording.builder;
    bool is_tpu = tr_has_stat(stats, TR_STAT_TPU_NAME);
    struct tr_device device = {
        .name =
            tr_add_text(builder, tr_stat(stats, is_tpu ? TR_STAT_TPU_NAME : TR_STAT_GPU_NAME).text),
        .major = tr_device_property(tr_stat(stats, TR_STAT_MAJOR).number),
        .minor = tr_device_property(tr_stat(stats, TR_STAT_MINOR).number),
        .units = tr_device_property(tr_stat(stats, TR_STAT_CORES).number),
        .memory = TR_MAX(tr_stat(stats, TR_STAT_MEMORY).number, 0),
        .peak_flops = rate_of(stats, TR_STAT_TERAFLOPS, 1e12),
        .peak_bandwidth = rate_of(stats, TR_STAT_GIGABYTES, 1e9)};
    if (device.name || device.units)
        tr_describe_gpu(builder, (struct tr_gpu){0, tr_device_number(plane->device)}, device);
}

/* A device's other lines repeat or enclose its work. */
static void read_lines(struct tr_plane *plane) {
    bool is_tpu = tr_str_starts_with(plane->name, "/device:TPU:");
    struct tr_xline line;
    for (struct tr_extent lines = plane->extent; tr_next_xline(plane, &lines, &line);) {
        if (plane->device < 0)
            tr_read_host_line(plane, &line);
        else if (is_tpu && tr_str_is(line.name, "XLA Ops"))
            tr_read_tpu_line(plane, &line);
        else if (!is_tpu && tr_str_starts_with(line.name, "Stream #"))
            tr_read_gpu_line(plane, &line);
        tr_count_events(&plane->space->recording,
                        plane->device < 0 ? TR_STR("host") : TR_STR("device"), line.events_read);
    }
}

static void read_plane(struct tr_plane *plane) {
    struct tr_trace *trace = &plane->space->recording.builder->trace;
    bool is_environment = tr_str_is(plane->name, "Task Environment"),
         has_events = tr_str_starts_with(plane->name, "/device:GPU:") ||
                      tr_str_starts_with(plane->name, "/device:TPU:") ||
                      tr_str_is(plane->name, "/host:CPU");
    if (!is_environment && !has_events)
        return;
    struct tr_stats stats = {0};
    size_t known_work = trace->work.count;
    tr_read_stat_names(plane);
    tr_read_plane_stats(plane, &stats);
    if (tr_has_stat(&stats, TR_STAT_START_TIME))
        plane->space->start_time = tr_stat(&stats, TR_STAT_START_TIME).number;
    /* The names of its stats come last. Without them, nothing tells what an event is. */
    if (!has_events || plane->extent.is_broken)
        return;
    tr_read_event_types(plane);
    read_lines(plane);
    if (trace->work.count > known_work)
        describe_device(plane, &stats);
}

static void read_planes(struct tr_xspace *space, bool programs_only) {
    struct tr_extent planes = {0, space->file.size, false};
    struct tr_plane plane = {.space = space};
    struct tr_proto_field field;
    while (tr_recording_goes_on(&space->recording, space->error) &&
           tr_next_field_at(&space->file, &planes, &field, &plane.extent)) {
        if (field.number != SPACE_PLANES)
            continue;
        tr_read_plane_name(&plane);
        if (!programs_only)
            read_plane(&plane);
        else if (tr_str_is(plane.name, "/host:metadata"))
            tr_read_hlo_programs(&plane);
        tr_plane_free(&plane);
        plane = (struct tr_plane){.space = space};
    }
    if (planes.is_broken)
        tr_note_damage(&space->recording,
                       "the profile is cut short or broken, within its %" PRIu64 " bytes",
                       space->file.size);
}

static bool load(struct tr_source *source, struct tr_builder *builder, struct tr_error *error) {
    struct tr_xspace space = {.recording.builder = builder, .error = error};
    struct tr_trace *trace = &builder->trace;
    if (!tr_seekable_open(&space.file, source, error))
        return false;
    trace->zero_is_a_time = true;
    read_planes(&space, false);
    if (space.programs.texts.count)
        read_planes(&space, true);
    for (size_t i = 0; i < trace->ops.count; i++)
        trace->ops.items[i].external_id = 0;
    /* Only launches tie work to a step, and a TPU's has none. */
    for (size_t i = 0; (trace->launches.count || !trace->work.count) && i < space.steps.count; i++)
        TR_ADD_ROW(builder, &trace->annotations, space.steps.items[i]);
    /* Older files count from the epoch themselves. */
    tr_set_base_time(builder, space.recording.latest < space.start_time ? space.start_time : 0);
    builder->failed |= space.programs.failed || space.text.failed;
    bool done = tr_finish_recording(&space.recording, &space.file, error);
    tr_pool_free(&space.programs);
    tr_buf_free(&space.text);
    free(space.steps.items);
    tr_seekable_close(&space.file);
    return done;
}

const struct tr_importer tr_xplane_importer = {"xplane", {.has_framework_ops = true}, sniff, load};
