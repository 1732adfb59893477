/* XLA's profile: planes of lines of events. A plane names its events and their stats in two maps,
 * which follow its lines, so each plane is read twice. */
#ifndef TRACER_IMPORT_PROTOBUF_XPLANE_H
#define TRACER_IMPORT_PROTOBUF_XPLANE_H

#include "../native/recording.h"
#include "fields.h"
#include "tracer/base/id_table.h"

/* The stats that tracer reads. */
enum tr_stat {
    TR_STAT_OTHER,
    TR_STAT_CORRELATION,
    TR_STAT_KERNEL,
    TR_STAT_MEMCPY,
    TR_STAT_MEMSET,
    TR_STAT_HLO_OP,
    TR_STAT_HLO_MODULE,
    TR_STAT_PROGRAM,
    TR_STAT_JAX_PATH,
    TR_STAT_TF_OP,
    TR_STAT_OLD_TF_OP,
    TR_STAT_TF_SHAPES,
    TR_STAT_STEP,
    TR_STAT_CATEGORY,
    TR_STAT_FLOPS,
    TR_STAT_BYTES,
    TR_STAT_BYTES_BY_MEMORY,
    TR_STAT_HLO_PROTO,
    /* Those of a plane */
    TR_STAT_GPU_NAME,
    TR_STAT_TPU_NAME,
    TR_STAT_CORES,
    TR_STAT_MAJOR,
    TR_STAT_MINOR,
    TR_STAT_MEMORY,
    TR_STAT_TERAFLOPS,
    TR_STAT_GIGABYTES,
    TR_STAT_START_TIME,
    TR_STATS
};

/* Clear `present` to empty it. */
struct tr_stats {
    uint32_t present; /* a bit for each */
    struct tr_stat_value {
        int64_t number;
        double real;
        struct tr_str text;
    } values[TR_STATS];
};

static inline bool tr_has_stat(const struct tr_stats *stats, enum tr_stat stat) {
    return stats->present >> stat & 1;
}

static inline struct tr_stat_value tr_stat(const struct tr_stats *stats, enum tr_stat stat) {
    return tr_has_stat(stats, stat) ? stats->values[stat]
                                    : (struct tr_stat_value){.text = TR_STR("")};
}

enum {
    TR_PLANE_EVENT_TYPES = 4, /* the field of a plane */
    TR_TYPE_STATS = 5         /* and that of an event type */
};

/* What all events of one id share. */
struct tr_event_type {
    struct tr_str name, display_name, message;
    bool has_stats;
    /* In the trace, once an event needed them. */
    uint32_t name_id, module;
    struct tr_shapes shapes;
    enum tr_direction copies; /* of a TPU's op; 0 unless it is a copy */
    uint32_t cost;            /* of a TPU's op: its row plus 1, or 0 if it has none */
};

struct tr_stat_name {
    struct tr_str text;
    enum tr_stat stat;
};

/* A compiled module. Older files have no id for it, which is 0 here. */
struct tr_program {
    uint64_t name_hash;
    int64_t id;
};

struct tr_xspace {
    struct tr_recording recording;
    struct tr_seekable file;
    struct tr_pool programs; /* that ran; an op's `external_id` is an id here */
    struct tr_buf text;
    TR_VEC(struct tr_span) steps;
    int64_t start_time;
    struct tr_error *error;
};

struct tr_plane {
    struct tr_xspace *space;
    struct tr_extent extent;
    struct tr_str name;
    int64_t device; /* -1 for the host */
    struct tr_arena arena;
    struct tr_id_table type_places, stat_places;
    TR_VEC(struct tr_event_type) types;
    TR_VEC(struct tr_stat_name) stat_names;
};

struct tr_xline {
    struct tr_extent events;
    struct tr_str name;
    int64_t id, start;
    uint64_t events_read;
};

/* Its texts last until the next is read. */
struct tr_xevent {
    struct tr_span span; /* without a name or a thread */
    struct tr_event_type *type;
    struct tr_stats stats;
};

/* Set the first two members, and zero the rest. */
void tr_read_plane_name(struct tr_plane *plane);
void tr_read_stat_names(struct tr_plane *plane);
void tr_read_event_types(struct tr_plane *plane);
void tr_plane_free(struct tr_plane *plane);
/* The next field of that number, which lasts until the file is read again. */
bool tr_next_message(struct tr_plane *plane, struct tr_extent *rest, uint32_t number,
                     struct tr_str *bytes);
/* Adds the stats that are in field `number` of the message. */
void tr_add_stats(struct tr_plane *plane, struct tr_str message, uint32_t number,
                  struct tr_stats *stats);
void tr_read_plane_stats(struct tr_plane *plane, struct tr_stats *stats);
/* `lines` starts as the plane's extent. */
bool tr_next_xline(struct tr_plane *plane, struct tr_extent *lines, struct tr_xline *line);
bool tr_next_xevent(struct tr_plane *plane, struct tr_xline *line, struct tr_xevent *event);

/* Each reads the events of one line. */
void tr_read_gpu_line(struct tr_plane *plane, struct tr_xline *line);
void tr_read_host_line(struct tr_plane *plane, struct tr_xline *line);
void tr_read_tpu_line(struct tr_plane *plane, struct tr_xline *line);
/* Gives the ops their operands' shapes, from the programs in the plane "/host:metadata". */
void tr_read_hlo_programs(struct tr_plane *plane);

#endif
