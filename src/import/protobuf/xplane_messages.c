/* XPlane's messages, by the numbers of their fields. */
#include "xplane.h"

#include <inttypes.h>

enum {
    PLANE_NAME = 2,
    PLANE_LINES,
    PLANE_STAT_NAMES = 5,
    PLANE_STATS
};

static enum tr_stat stat_named(struct tr_str name) {
    static const char *const names[TR_STATS] = {
        [TR_STAT_CORRELATION] = "correlation_id",
        [TR_STAT_KERNEL] = "kernel_details",
        [TR_STAT_MEMCPY] = "memcpy_details",
        [TR_STAT_MEMSET] = "memset_details",
        [TR_STAT_HLO_OP] = "hlo_op",
        [TR_STAT_HLO_MODULE] = "hlo_module",
        [TR_STAT_PROGRAM] = "program_id",
        [TR_STAT_JAX_PATH] = "name",
        [TR_STAT_TF_OP] = "tf_op",
        [TR_STAT_OLD_TF_OP] = "level 0",
        [TR_STAT_TF_SHAPES] = "shape",
        [TR_STAT_STEP] = "step_num",
        [TR_STAT_CATEGORY] = "hlo_category",
        [TR_STAT_FLOPS] = "flops",
        [TR_STAT_BYTES] = "bytes_accessed",
        [TR_STAT_BYTES_BY_MEMORY] = "memory_access_breakdown",
        [TR_STAT_HLO_PROTO] = "Hlo Proto",
        [TR_STAT_GPU_NAME] = "gpu_device_name",
        [TR_STAT_TPU_NAME] = "device_type_string",
        [TR_STAT_CORES] = "core_count",
        [TR_STAT_MAJOR] = "compute_cap_major",
        [TR_STAT_MINOR] = "compute_cap_minor",
        [TR_STAT_MEMORY] = "memory_size",
        [TR_STAT_TERAFLOPS] = "peak_teraflops_per_second",
        [TR_STAT_GIGABYTES] = "peak_hbm_bw_gigabytes_per_second",
        [TR_STAT_START_TIME] = "profile_start_time"};
    for (unsigned stat = TR_STAT_OTHER + 1; stat < TR_STATS; stat++) {
        if (tr_str_is(name, names[stat]))
            return (enum tr_stat)stat;
    }
    return TR_STAT_OTHER;
}

static void check(struct tr_plane *plane, bool is_broken, uint64_t offset) {
    if (is_broken)
        tr_note_damage(&plane->space->recording,
                       "the profile is cut short or broken near byte %" PRIu64, offset);
}

static struct tr_str keep(struct tr_plane *plane, struct tr_str text) {
    const char *copy = tr_arena_copy(&plane->arena, text);
    plane->space->recording.builder->failed |= !copy;
    return copy ? (struct tr_str){copy, text.size} : TR_STR("");
}

bool tr_next_message(struct tr_plane *plane, struct tr_extent *rest, uint32_t number,
                     struct tr_str *bytes) {
    struct tr_proto_field field;
    struct tr_extent content;
    while (tr_next_field_at(&plane->space->file, rest, &field, &content)) {
        if (field.number != number)
            continue;
        struct tr_message message = tr_load_message(&plane->space->file, content);
        check(plane, message.is_broken, content.at);
        *bytes = message.rest;
        if (!message.is_broken)
            return true;
    }
    check(plane, rest->is_broken, rest->at);
    return false;
}

void tr_read_plane_name(struct tr_plane *plane) {
    struct tr_extent rest = plane->extent;
    struct tr_str name;
    plane->name = tr_next_message(plane, &rest, PLANE_NAME, &name) ? keep(plane, name) : TR_STR("");
    if (!tr_str_starts_with(plane->name, "/device:") ||
        !tr_str_first_number(plane->name, &plane->device))
        plane->device = -1;
}

/* An entry of a map has its key in field 1, and its value in field 2. */
void tr_read_stat_names(struct tr_plane *plane) {
    struct tr_str entry;
    for (struct tr_extent rest = plane->extent;
         tr_next_message(plane, &rest, PLANE_STAT_NAMES, &entry);) {
        struct tr_str name = keep(plane, tr_field_in(tr_field_in(entry, 2).bytes, 2).bytes);
        if (TR_PUSH(&plane->stat_names, ((struct tr_stat_name){name, stat_named(name)})))
            tr_id_table_add(&plane->stat_places, (int64_t)tr_field_in(entry, 1).value,
                            (int64_t)plane->stat_names.count - 1);
        else
            plane->space->recording.builder->failed = true;
    }
}

void tr_read_event_types(struct tr_plane *plane) {
    struct tr_str entry;
    for (struct tr_extent rest = plane->extent;
         tr_next_message(plane, &rest, TR_PLANE_EVENT_TYPES, &entry);) {
        struct tr_str message = keep(plane, tr_field_in(entry, 2).bytes);
        struct tr_event_type type = {.name = tr_field_in(message, 2).bytes,
                                     .display_name = tr_field_in(message, 4).bytes,
                                     .message = message,
                                     .has_stats = tr_field_in(message, TR_TYPE_STATS).has_bytes};
        if (TR_PUSH(&plane->types, type))
            tr_id_table_add(&plane->type_places, (int64_t)tr_field_in(entry, 1).value,
                            (int64_t)plane->types.count - 1);
        else
            plane->space->recording.builder->failed = true;
    }
}

void tr_plane_free(struct tr_plane *plane) {
    plane->space->recording.builder->failed |=
        plane->type_places.failed || plane->stat_places.failed;
    tr_id_table_free(&plane->type_places);
    tr_id_table_free(&plane->stat_places);
    tr_arena_free(&plane->arena);
    free(plane->types.items);
    free(plane->stat_names.items);
}

static struct tr_stat_name stat_name_of(struct tr_plane *plane, uint64_t id) {
    int64_t place = tr_id_table_find(&plane->stat_places, (int64_t)id, -1);
    return place < 0 ? (struct tr_stat_name){TR_STR(""), TR_STAT_OTHER}
                     : plane->stat_names.items[place];
}

static void add_stat(struct tr_plane *plane, struct tr_str bytes, struct tr_stats *stats) {
    enum {
        ID = 1,
        REAL,
        REFERENCE = 7 /* to a stat's name, which is the text */
    };
    struct tr_proto_field field, value = {.bytes = TR_STR("")};
    enum tr_stat stat = TR_STAT_OTHER;
    for (struct tr_message rest = tr_message_of(bytes); tr_next_field(&rest, &field);) {
        if (field.number != ID)
            value = field;
        else if (!(stat = stat_name_of(plane, field.value).stat))
            return;
    }
    if (!stat)
        return;
    struct tr_stat_value *to = &stats->values[stat];
    *to = (struct tr_stat_value){.text = value.bytes};
    stats->present |= UINT32_C(1) << stat;
    if (value.number == REFERENCE)
        to->text = stat_name_of(plane, value.value).text;
    else if (value.number == REAL)
        memcpy(&to->real, &value.value, sizeof to->real);
    else if (!value.has_bytes)
        to->real = (double)(to->number = (int64_t)value.value);
}

void tr_add_stats(struct tr_plane *plane, struct tr_str message, uint32_t number,
                  struct tr_stats *stats) {
    struct tr_proto_field field;
    for (struct tr_message rest = tr_message_of(message); tr_next_field(&rest, &field);) {
        if (field.number == number)
            add_stat(plane, field.bytes, stats);
    }
}

void tr_read_plane_stats(struct tr_plane *plane, struct tr_stats *stats) {
    struct tr_str stat;
    for (struct tr_extent rest = plane->extent; tr_next_message(plane, &rest, PLANE_STATS, &stat);)
        add_stat(plane, keep(plane, stat), stats);
}

/* Writers put a line's id, name and start before its events. */
bool tr_next_xline(struct tr_plane *plane, struct tr_extent *lines, struct tr_xline *line) {
    enum {
        ID = 1,
        NAME,
        START,
        EVENTS
    };
    struct tr_seekable *file = &plane->space->file;
    struct tr_proto_field field = {0};
    struct tr_extent content, rest;
    while (field.number != PLANE_LINES) {
        if (!tr_next_field_at(file, lines, &field, &rest))
            return false;
    }
    *line = (struct tr_xline){.events = rest, .name = TR_STR("")};
    while (tr_next_field_at(file, &rest, &field, &content) && field.number != EVENTS) {
        if (field.number == NAME)
            line->name = keep(plane, tr_load_message(file, content).rest);
        else if (field.number == ID || field.number == START)
            *(field.number == ID ? &line->id : &line->start) = (int64_t)field.value;
    }
    check(plane, rest.is_broken, rest.at);
    return true;
}

static int64_t nanoseconds(uint64_t picoseconds) {
    return (int64_t)picoseconds / 1000 + ((int64_t)picoseconds % 1000 >= 500);
}

bool tr_next_xevent(struct tr_plane *plane, struct tr_xline *line, struct tr_xevent *event) {
    enum {
        LINE_EVENTS = 4,
        TYPE = 1,
        OFFSET,
        DURATION,
        STATS
    };
    struct tr_recording *recording = &plane->space->recording;
    struct tr_str bytes;
    while (tr_recording_goes_on(recording, plane->space->error) &&
           tr_next_message(plane, &line->events, LINE_EVENTS, &bytes)) {
        struct tr_message message = tr_message_of(bytes);
        struct tr_proto_field field;
        uint64_t numbers[STATS] = {0};
        event->stats.present = 0;
        while (tr_next_field(&message, &field)) {
            if (field.number == STATS)
                add_stat(plane, field.bytes, &event->stats);
            else if (field.number < STATS)
                numbers[field.number] = field.value;
        }
        line->events_read++;
        int64_t place = tr_id_table_find(&plane->type_places, (int64_t)numbers[TYPE], -1), start,
                end;
        check(plane, message.is_broken || place < 0, line->events.at);
        if (message.is_broken || place < 0)
            continue;
        event->type = &plane->types.items[place];
        if (__builtin_add_overflow(line->start, nanoseconds(numbers[OFFSET]), &start) ||
            __builtin_add_overflow(start, nanoseconds(numbers[DURATION]), &end))
            start = end = TR_ABSENT;
        if (tr_time_span(recording, start, end, &event->span))
            return true;
    }
    return false;
}
