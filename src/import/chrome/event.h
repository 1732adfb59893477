/* Parses one event of a Chrome trace, and no more of it than its category calls for. */
#ifndef TRACER_IMPORT_CHROME_EVENT_H
#define TRACER_IMPORT_CHROME_EVENT_H

#include "openings.h"
#include "passed_over.h"
#include "tracer/json/members.h"
#include "tracer/json/number.h"
#include "tracer/model/trace.h"

enum tr_role {
    TR_ROLE_UNTYPED, /* no category: what it is shows only once the whole file is read */
    TR_ROLE_IGNORED,
    TR_ROLE_GARBLED, /* a category that no writer would choose, so it was another */
    TR_ROLE_LAUNCH_FLOW,
    TR_ROLE_QUEUE_FLOW, /* from the thread that takes a launch off a queue and makes it */
    TR_ROLE_SLICE,      /* only its place on the timeline is wanted */
    TR_ROLE_FRAME_TIME, /* only its start is */
    TR_ROLE_FRAME,
    TR_ROLE_OVERHEAD,
    TR_ROLE_EVENT_WAIT,
    TR_ROLE_COUNTER_RANGE,
    TR_ROLE_OP,
    TR_ROLE_ANNOTATION,
    TR_ROLE_RUNTIME,
    TR_ROLE_DRIVER,
    TR_ROLE_KERNEL,
    TR_ROLE_MEMCPY,
    TR_ROLE_MEMSET,
    TR_ROLE_DIALECT, /* the dialect of its category stores it */
    TR_ROLES
};

struct tr_category_role {
    const char *category;
    enum tr_role role;
};

enum tr_arg_type {
    TR_ARG_ID,        /* an int64_t; 0 for null */
    TR_ARG_NUMBER,    /* TR_NO_NUMBER for null */
    TR_ARG_COUNT,     /* -1 for null, and for less */
    TR_ARG_DIRECTION, /* an enum tr_direction in a uint32_t */
    TR_ARG_TEXT,      /* an id in the trace's strings */
    TR_ARG_JSON,      /* the same, of any value in its canonical form */
    TR_ARG_TEXT_OR_JSON
};

/* A key of "args", and the member of `struct tr_event` that takes its value. */
struct tr_arg_key {
    const char *name;
    enum tr_arg_type type; /* the same for all keys of one member */
    uint32_t offset;
    unsigned need;
    bool case_matters;
};

#define TR_ARG(member, as) .type = TR_ARG_##as, .offset = offsetof(struct tr_event, member)

struct tr_part;
struct tr_loose_span;

/* How one profiler writes Chrome JSON. Members that it has no use for are NULL. The categories and
 * keys of all dialects apply to every file, since its writer is known only once it is read. */
struct tr_dialect {
    const char *format;
    const struct tr_category_role *categories; /* the last has no name */
    const struct tr_arg_key *keys;             /* the last has no name */
    /* Gives one name to categories that would be too many to count. */
    struct tr_str (*rename_category)(struct tr_str category);
    void (*store)(struct tr_part *part, const struct tr_loose_span *loose); /* TR_ROLE_DIALECT */
    /* Once the file is read: if it is in this dialect, it gets the format's name and `finish`. */
    bool (*recognize)(const struct tr_part *part);
    bool (*finish)(struct tr_part *part); /* false when memory ran out */
};

extern const struct tr_dialect tr_kineto_dialect;

/* Whether losing such an event could change a figure. */
static inline bool tr_role_is_typed_span(enum tr_role role) {
    return role >= TR_ROLE_OP;
}

#define TR_NO_NUMBER INT64_MIN

/* The arguments that tracer reads. Texts are ids in the trace's strings; part.c translates them. */
struct tr_event_args {
    int64_t correlation, external_id;
    int64_t device, stream; /* TR_NO_NUMBER if absent */
    struct tr_shapes shapes;
    uint32_t label;     /* "name": a process's or thread's, or an XLA kernel's framework op */
    uint32_t op_name;   /* of the op that the work belongs to */
    uint32_t task_type; /* marks a span without a category as a task on a device */
    uint32_t collective;
    uint32_t direction;
    uint32_t scopes;  /* Proton's, as a JSON array */
    int64_t instance; /* the id of the flow that leads to it */
    int64_t bytes;
    /* Only if they are needed. */
    struct tr_launch_config config;
    uint32_t call_stack, module;
    int64_t awaited_stream, record_correlation;
    int64_t graph_node, forward_thread, sequence; /* the last is TR_NO_NUMBER if absent */
};

/* -1 is a number that is not recorded, and TR_NO_NUMBER such a size. */
struct tr_memory_args {
    int64_t bytes, address, allocated, reserved, device_type, device;
};

/* Its pointers are into the event's text. */
struct tr_event {
    char phase; /* 0 if absent */
    enum tr_role role;
    uint32_t category; /* an id in the parser's `categories` */
    struct tr_str text;
    /* The rest is whole only for an event that is kept. */
    struct tr_json_string name;
    uint32_t name_id; /* in the trace's strings, if it is known already */
    struct tr_thread thread;
    const char *tid_text;
    int64_t start, duration, flow_id;
    struct tr_event_args args;
    struct tr_comm comm; /* with TR_NEED_COMMS, if `args.collective` is set */
    /* With TR_NEED_RESOURCES, if the event has arguments. */
    struct tr_kernel_resources resources;
    struct tr_triton_kernel triton;
    struct tr_memory_args memory; /* with TR_NEED_MEMORY, of an instant */
};

static inline void tr_clear_memory_args(struct tr_event *event) {
    event->memory = (struct tr_memory_args){TR_NO_NUMBER, 0, -1, -1, -1, -1};
}

static inline bool tr_is_instant(const struct tr_event *event) {
    return event->phase == 'i' || event->phase == 'I';
}

static inline void tr_clear_resources(struct tr_event *event) {
    event->resources = (struct tr_kernel_resources){-1, -1, -1};
    event->triton = (struct tr_triton_kernel){.warps = -1, .stages = -1};
}

/* rocprof v1 ends its flows with a step. */
static inline bool tr_is_flow(const struct tr_event *event) {
    return event->phase == 's' || event->phase == 'f' || event->phase == 't';
}

/* traceconv writes what is on no thread's track as a `b` and an `e`. The first has the duration. */
static inline bool tr_is_async_work(const struct tr_event *event) {
    return event->phase == 'b' && (event->role == TR_ROLE_KERNEL || event->role == TR_ROLE_MEMCPY);
}

struct tr_category_use {
    enum tr_role role;
    uint8_t dialect; /* that lists it */
    uint64_t events;
};

enum {
    TR_RECENT_CATEGORIES = 64
};

/* Found by a hash of the first bytes of its spelling. */
struct tr_recent_category {
    struct tr_pattern spelling;
    uint32_t id;
    enum tr_role role;
};

/* The text from a "pid" value through the "tid" value after it, which seldom changes in a role. */
struct tr_recent_thread {
    struct tr_pattern spelling;
    struct tr_glue *tid_glue;
    struct tr_thread thread;
};

/* Must not move once it is set up. */
struct tr_event_parser {
    struct tr_trace *trace; /* where texts are interned */
    unsigned needs;
    const struct tr_dialect *const *dialects; /* the last is NULL */
    TR_VEC(struct tr_key) arg_keys;
    struct tr_arg_key arg_fields[TR_MOST_FIELDS]; /* by their `field` */
    struct tr_event event;
    struct tr_event_args no_args; /* a copy of it is quicker than gcc's `rep stos` */
    struct tr_members members;
    struct tr_pool categories;
    TR_VEC(struct tr_category_use) category_uses;
    struct tr_recent_category recent_categories[TR_RECENT_CATEGORIES];
    struct tr_recent_thread recent_threads[TR_ROLES];
    struct tr_prefixes passed_over;
    struct tr_openings openings;
    struct tr_pool pid_texts;  /* the pids that open with a bracket, as spelled in the file */
    struct tr_pool raw_shapes; /* as spelled in the file */
    tr_indexes canonical_shapes;
    struct tr_buf decoded, canonical;
    bool out_of_memory;
    struct tr_members *args[TR_ROLES]; /* large, so only for the roles that were met */
};

/* `parser` is zeroed. Running out of memory, here or later, shows in tr_event_parser_failed. */
void tr_event_parser_init(struct tr_event_parser *parser, struct tr_trace *trace, unsigned needs,
                          const struct tr_dialect *const *dialects);
bool tr_event_parser_failed(const struct tr_event_parser *parser);
void tr_event_parser_free(struct tr_event_parser *parser);
/* Gives every category in the pool its use. */
void tr_event_parser_list_categories(struct tr_event_parser *parser);

/* Fills `parser->event`, and returns the end of the text or NULL. A flow is passed over unless
 * `whole_flows` is set. */
const char *tr_parse_event(struct tr_event_parser *parser, struct tr_lexer *lexer, const char *text,
                           bool whole_flows);
/* Fills `parser->event.args` from the object at `text`. */
const char *tr_parse_args(struct tr_event_parser *parser, struct tr_lexer *lexer, const char *text);
/* Fills `parser->arg_keys` with those that its dialects and needs call for. */
void tr_choose_arg_keys(struct tr_event_parser *parser);

static inline uint32_t tr_intern_string(struct tr_event_parser *parser,
                                        struct tr_json_string string) {
    struct tr_str text = string.has_escapes ? tr_json_decode(string, &parser->decoded) : string.raw;
    return tr_pool_intern(&parser->trace->strings, text);
}

static inline bool tr_is_wanted_frame(const struct tr_event_parser *parser, struct tr_str name) {
    return !(parser->needs & TR_NO_FUNCTIONS) || tr_str_starts_with(name, TR_MODULE_MARK);
}

/* A string, or any other value as the empty string. */
TR_ALWAYS_INLINE const char *tr_parse_text(struct tr_lexer *lexer, const char *at,
                                           struct tr_json_string *string) {
    if (TR_LIKELY(*at == '"'))
        return tr_json_string(lexer, at, string);
    *string = (struct tr_json_string){0};
    return tr_json_value(lexer, at);
}

#endif
