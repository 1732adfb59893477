/* The Perfetto trace that rocprofv3 writes. Each begin event has its start, end, thread and id
 * among its annotations, so end events and clocks are not needed. */
#include "../importer.h"
#include "../native/sdk_events.h"
#include "fields.h"
#include "tracer/base/id_table.h"

#include <inttypes.h>

enum {
    TRACE_PACKETS = 1,
    PACKET_CLOCKS = 6,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_STATISTICS = 35,
    PACKET_DEFLATED = 50,
    PACKET_TRACK = 60,
    PACKET_ZSTD = 133,
    DEEPEST_TRACK = 8
};

/* The fields of interned data. */
enum table {
    CATEGORIES = 1,
    EVENT_NAMES = 2,
    ANNOTATION_NAMES = 3,
    STRINGS = 29
};

struct reader {
    struct tr_recording recording;
    struct tr_seekable file;
    struct tr_error *error;
    struct tr_id_table parents, pids; /* by track */
    int64_t first_pid;
    struct tr_pool sequences, keys, texts;
    tr_indexes generations; /* by id in `sequences`: how often it cleared its interned data */
    tr_indexes interned;    /* by id in `keys`, less 1: an id in `texts` */
    uint32_t sequence;      /* of the packet, in `sequences` */
    uint64_t counts[TR_SDK_KINDS];
};

/* There is no magic. Text may start with this tag too, but has no control bytes. */
static enum tr_likeness sniff(struct tr_str head) {
    struct tr_proto_field packet, field;
    if (!tr_peek_field(&head, &packet) || packet.number != TRACE_PACKETS ||
        (head.size && head.data[0] != '\n'))
        return TR_UNLIKE;
    bool is_binary = false, is_packet = false;
    for (size_t i = 0; i < packet.bytes.size; i++)
        is_binary |= (uint8_t)packet.bytes.data[i] < '\t';
    while (tr_peek_field(&packet.bytes, &field))
        is_packet |= field.number == PACKET_CLOCKS || field.number == PACKET_SEQUENCE ||
                     field.number == PACKET_TRACK || field.number == PACKET_DEFLATED;
    return is_binary && is_packet && !packet.bytes.size ? TR_PERHAPS : TR_UNLIKE;
}

static void read_track(struct reader *reader, struct tr_str track) {
    enum {
        UUID = 1,
        PROCESS = 3,
        THREAD,
        PARENT,
        PID = 1
    };
    int64_t uuid = (int64_t)tr_field_in(track, UUID).value;
    uint32_t pid = (uint32_t)(tr_field_in(tr_field_in(track, PROCESS).bytes, PID).value |
                              tr_field_in(tr_field_in(track, THREAD).bytes, PID).value);
    if (pid)
        tr_id_table_add(&reader->pids, uuid, pid);
    else
        tr_id_table_add(&reader->parents, uuid, (int64_t)tr_field_in(track, PARENT).value);
    reader->first_pid = reader->first_pid ? reader->first_pid : pid;
}

static int64_t pid_of(struct reader *reader, int64_t track) {
    for (int depth = 0; track && depth < DEEPEST_TRACK; depth++) {
        int64_t pid = tr_id_table_find(&reader->pids, track, 0);
        if (pid)
            return pid;
        track = tr_id_table_find(&reader->parents, track, 0);
    }
    return reader->first_pid;
}

static void read_statistics(struct reader *reader, struct tr_str statistics) {
    enum {
        BUFFERS = 1,
        OVERWRITTEN = 3,
        DISCARDED = 18
    };
    struct tr_proto_field buffer;
    for (struct tr_message rest = tr_message_of(statistics); tr_next_field(&rest, &buffer);) {
        if (buffer.number == BUFFERS && (tr_field_in(buffer.bytes, OVERWRITTEN).value ||
                                         tr_field_in(buffer.bytes, DISCARDED).value))
            tr_note_damage(
                &reader->recording,
                "Perfetto's buffer filled, and events were dropped; record with a larger "
                "--perfetto-buffer-size");
    }
}

/* The first pass. Tracks may be described after their events. */
static void survey_packet(struct reader *reader, struct tr_message *packet) {
    for (struct tr_proto_field field; tr_next_field(packet, &field);) {
        if (field.number == PACKET_TRACK)
            read_track(reader, field.bytes);
        else if (field.number == PACKET_STATISTICS)
            read_statistics(reader, field.bytes);
        else if (field.number == PACKET_DEFLATED || field.number == PACKET_ZSTD)
            tr_fail(reader->error, TR_UNSUPPORTED,
                    "this Perfetto trace has compressed packets; unpack them with: traceconv "
                    "decompress_packets FILE out.pftrace");
    }
}

struct key {
    uint64_t id;
    uint32_t sequence, generation;
    uint64_t table;
};

static struct key key_of(const struct reader *reader, uint32_t table, uint64_t id) {
    return (struct key){id, reader->sequence, reader->generations.items[reader->sequence], table};
}

static void intern(struct reader *reader, struct tr_str data) {
    struct tr_proto_field entry;
    for (struct tr_message rest = tr_message_of(data); tr_next_field(&rest, &entry);) {
        if (entry.number > ANNOTATION_NAMES && entry.number != STRINGS)
            continue;
        struct key key = key_of(reader, entry.number, tr_field_in(entry.bytes, 1).value);
        if (tr_pool_intern_key(&reader->keys, &key, sizeof key) > reader->interned.count)
            TR_ADD_ROW(reader->recording.builder, &reader->interned,
                       tr_pool_intern(&reader->texts, tr_field_in(entry.bytes, 2).bytes));
    }
}

static struct tr_str interned(const struct reader *reader, enum table table, uint64_t id) {
    struct key key = key_of(reader, table, id);
    uint32_t place = tr_pool_find(&reader->keys, (struct tr_str){(const char *)&key, sizeof key});
    return place && place <= reader->interned.count
               ? tr_pool_text(&reader->texts, reader->interned.items[place - 1])
               : TR_STR("");
}

static void read_annotation(const struct reader *reader, struct tr_str annotation,
                            struct tr_sdk_event *event) {
    enum {
        NAME_ID = 1,
        UNSIGNED = 3,
        SIGNED = 4,
        TEXT = 6,
        NAME = 10,
        TEXT_ID = 17
    };
    struct tr_str name = TR_STR(""), text = TR_STR("");
    int64_t number = TR_ABSENT;
    struct tr_proto_field field;
    for (struct tr_message rest = tr_message_of(annotation); tr_next_field(&rest, &field);) {
        if (field.number == NAME_ID || field.number == NAME)
            name = field.has_bytes ? field.bytes : interned(reader, ANNOTATION_NAMES, field.value);
        else if (field.number == TEXT_ID || field.number == TEXT)
            text = field.has_bytes ? field.bytes : interned(reader, STRINGS, field.value);
        else if (field.number == UNSIGNED || field.number == SIGNED)
            number = (int64_t)field.value;
    }
    tr_set_sdk_argument(event, name, number, text);
}

static void read_event(struct reader *reader, struct tr_str bytes) {
    enum {
        CATEGORY_ID = 3,
        ANNOTATIONS = 4,
        TYPE = 9,
        NAME_ID = 10,
        TRACK = 11,
        CATEGORY = 22,
        NAME = 23,
        BEGINS = 1
    };
    if (tr_field_in(bytes, TYPE).value != BEGINS)
        return;
    struct tr_sdk_event event = tr_empty_sdk_event();
    struct tr_proto_field field;
    int64_t track = 0;
    for (struct tr_message rest = tr_message_of(bytes); tr_next_field(&rest, &field);) {
        if (field.number == ANNOTATIONS)
            read_annotation(reader, field.bytes, &event);
        else if (field.number == CATEGORY_ID || field.number == CATEGORY)
            event.kind = tr_sdk_kind_of(
                field.number == CATEGORY ? field.bytes : interned(reader, CATEGORIES, field.value));
        else if (field.number == NAME_ID || field.number == NAME)
            event.name = field.has_bytes ? field.bytes : interned(reader, EVENT_NAMES, field.value);
        else if (field.number == TRACK)
            track = (int64_t)field.value;
    }
    event.pid = pid_of(reader, track);
    reader->counts[event.kind]++;
    tr_record_sdk_event(&reader->recording, &event);
}

/* A packet may define the ids of its event after it. */
static void read_packet(struct reader *reader, struct tr_message *packet) {
    struct tr_builder *builder = reader->recording.builder;
    struct tr_str event = TR_STR(""), data = TR_STR("");
    uint64_t sequence = 0, flags = 0;
    for (struct tr_proto_field field; tr_next_field(packet, &field);) {
        if (field.number == PACKET_EVENT || field.number == PACKET_INTERNED)
            *(field.number == PACKET_EVENT ? &event : &data) = field.bytes;
        else if (field.number == PACKET_SEQUENCE || field.number == PACKET_FLAGS)
            *(field.number == PACKET_SEQUENCE ? &sequence : &flags) = field.value;
    }
    reader->sequence = tr_pool_intern_key(&reader->sequences, &sequence, sizeof sequence);
    while (reader->generations.count <= reader->sequence && !builder->failed)
        TR_ADD_ROW(builder, &reader->generations, 0);
    if (builder->failed || packet->is_broken)
        return;
    reader->generations.items[reader->sequence] += (uint32_t)(flags & 1);
    intern(reader, data);
    read_event(reader, event);
}

static void read_packets(struct reader *reader,
                         void (*read)(struct reader *reader, struct tr_message *packet)) {
    struct tr_extent packets = {0, reader->file.size, false}, content;
    struct tr_proto_field field;
    for (uint64_t at = 0; tr_recording_goes_on(&reader->recording, reader->error);
         at = packets.at) {
        bool goes_on = tr_next_field_at(&reader->file, &packets, &field, &content);
        struct tr_message packet = {TR_STR(""), packets.is_broken || goes_on};
        if (goes_on && field.number == TRACE_PACKETS && field.has_bytes)
            packet = tr_load_message(&reader->file, content);
        read(reader, &packet);
        if (packet.is_broken)
            tr_note_damage(&reader->recording, "the trace is cut short or broken at byte %" PRIu64,
                           at);
        if (!goes_on)
            break;
    }
}

static bool load(struct tr_source *source, struct tr_builder *builder, struct tr_error *error) {
    struct reader reader = {.recording = {.builder = builder, .knows_dispatchers = true},
                            .error = error};
    if (!tr_seekable_open(&reader.file, source, error))
        return false;
    read_packets(&reader, survey_packet);
    read_packets(&reader, read_packet);
    tr_lift_nested_calls(&reader.recording);
    for (unsigned kind = 0; kind < TR_SDK_KINDS; kind++)
        tr_count_events(&reader.recording, tr_str_of(tr_sdk_category((enum tr_sdk_kind)kind)),
                        reader.counts[kind]);
    builder->failed |= reader.parents.failed || reader.pids.failed || reader.sequences.failed ||
                       reader.keys.failed || reader.texts.failed;
    if (!builder->failed && builder->trace.events == reader.counts[TR_SDK_OTHER] &&
        !*reader.recording.damage && !reader.file.fault.code)
        tr_fail(error, TR_UNSUPPORTED,
                "this Perfetto trace has no events of rocprofv3; pass the JSON trace that it was "
                "made from, or record with: rocprofv3 --runtime-trace -- PROGRAM");
    bool done = tr_finish_recording(&reader.recording, &reader.file, error);
    tr_id_table_free(&reader.parents);
    tr_id_table_free(&reader.pids);
    tr_pool_free(&reader.sequences);
    tr_pool_free(&reader.keys);
    tr_pool_free(&reader.texts);
    free(reader.generations.items);
    free(reader.interned.items);
    tr_seekable_close(&reader.file);
    return done;
}

const struct tr_importer tr_pftrace_importer = {"pftrace", .sniff = sniff, .load = load};
