#include "event.h"

enum {
    PHASE = TR_FIRST_FIELD,
    CATEGORY,
    NAME,
    PID,
    TID,
    START,
    DURATION,
    FLOW_ID,
    ARGS
};

enum {
    OPENING_FIELDS = 1 << PHASE | 1 << CATEGORY | 1 << NAME | 1 << PID | 1 << TID
};

static const struct tr_key event_keys[] = {
    {"ph", PHASE, false},     {"cat", CATEGORY, false}, {"name", NAME, false},
    {"pid", PID, false},      {"tid", TID, false},      {"ts", START, false},
    {"dur", DURATION, false}, {"id", FLOW_ID, false},   {"args", ARGS, false},
    {NULL, 0, false},
};

/* A category that no dialect lists is counted and passed over. */
static struct tr_category_use use_of(const struct tr_event_parser *parser, struct tr_str category) {
    for (uint8_t i = 0; parser->dialects[i]; i++) {
        const struct tr_category_role *known = parser->dialects[i]->categories;
        for (; known && known->category; known++) {
            if (tr_str_is_nocase(category, known->category))
                return (struct tr_category_use){.role = known->role, .dialect = i};
        }
    }
    bool is_garbled = tr_str_find(category, "\xef\xbf\xbd") != NULL;
    for (size_t i = 0; i < category.size; i++)
        is_garbled |= (unsigned char)category.data[i] < ' ' || category.data[i] == '"';
    return (struct tr_category_use){.role = is_garbled ? TR_ROLE_GARBLED : TR_ROLE_IGNORED};
}

void tr_event_parser_list_categories(struct tr_event_parser *parser) {
    while (parser->category_uses.count < tr_pool_size(&parser->categories) &&
           !parser->out_of_memory) {
        uint32_t id = (uint32_t)parser->category_uses.count;
        struct tr_category_use use = use_of(parser, tr_pool_text(&parser->categories, id));
        if ((use.role == TR_ROLE_OVERHEAD || use.role == TR_ROLE_EVENT_WAIT) &&
            !(parser->needs & TR_NEED_HOST))
            use.role = TR_ROLE_IGNORED;
        if (use.role == TR_ROLE_COUNTER_RANGE && !(parser->needs & TR_NEED_COUNTERS))
            use.role = TR_ROLE_IGNORED;
        if (use.role == TR_ROLE_IGNORED && parser->needs & TR_NEED_SLICES)
            use.role = TR_ROLE_SLICE;
        if (use.role == TR_ROLE_FRAME && !(parser->needs & TR_NEED_STACKS))
            use.role = parser->needs & TR_NEED_FRAME_TIMES ? TR_ROLE_FRAME_TIME : TR_ROLE_IGNORED;
        struct tr_members **args = &parser->args[use.role];
        if (!*args && (*args = calloc(1, sizeof **args)))
            (*args)->keys = parser->arg_keys.items;
        parser->out_of_memory = !*args || !TR_PUSH(&parser->category_uses, use);
    }
}

void tr_event_parser_init(struct tr_event_parser *parser, struct tr_trace *trace, unsigned needs,
                          const struct tr_dialect *const *dialects) {
    parser->trace = trace;
    parser->needs = needs;
    parser->dialects = dialects;
    parser->no_args = (struct tr_event_args){
        .device = TR_NO_NUMBER, .stream = TR_NO_NUMBER, .sequence = TR_NO_NUMBER};
    tr_clear_resources(&parser->event);
    tr_clear_memory_args(&parser->event);
    tr_choose_arg_keys(parser);
    parser->members.keys = event_keys;

    tr_event_parser_list_categories(parser);
}

bool tr_event_parser_failed(const struct tr_event_parser *parser) {
    return parser->out_of_memory || parser->categories.failed || parser->raw_shapes.failed ||
           parser->pid_texts.failed || parser->decoded.failed || parser->canonical.failed ||
           tr_trace_failed(parser->trace);
}

void tr_event_parser_free(struct tr_event_parser *parser) {
    for (size_t role = 0; role < TR_ROLES; role++)
        free(parser->args[role]);
    tr_pool_free(&parser->categories);
    tr_pool_free(&parser->raw_shapes);
    tr_pool_free(&parser->pid_texts);
    free(parser->arg_keys.items);
    free(parser->category_uses.items);
    free(parser->canonical_shapes.items);
    tr_buf_free(&parser->decoded);
    tr_buf_free(&parser->canonical);
}

TR_ALWAYS_INLINE const char *parse_phase(struct tr_event_parser *parser, struct tr_lexer *lexer,
                                         const char *at) {
    if (TR_LIKELY(at[0] == '"' && tr_is_letter(at[1]) && at[2] == '"')) {
        parser->event.phase = at[1];
        return at + 3;
    }
    struct tr_json_string string;
    at = tr_parse_text(lexer, at, &string);
    struct tr_str phase = at ? tr_json_decode(string, &parser->decoded) : TR_STR("");
    parser->event.phase = (char)(phase.size == 1 ? phase.data[0] : 0);
    return at;
}

static const char *learn_category(struct tr_event_parser *parser, struct tr_lexer *lexer,
                                  const char *at, struct tr_recent_category *recent) {
    struct tr_json_string string;
    const char *end = tr_parse_text(lexer, at, &string);
    if (!end)
        return NULL;
    struct tr_str name = tr_json_decode(string, &parser->decoded);
    for (const struct tr_dialect *const *dialect = parser->dialects; *dialect; dialect++)
        name = (*dialect)->rename_category ? (*dialect)->rename_category(name) : name;
    uint32_t id = tr_pool_intern(&parser->categories, name);
    tr_event_parser_list_categories(parser);
    parser->event.category = parser->out_of_memory ? 0 : id;
    parser->event.role = parser->category_uses.items[parser->event.category].role;
    if (*at == '"' && end - at <= TR_PATTERN_SIZE)
        *recent = (struct tr_recent_category){tr_pattern_of(tr_str_between(at, end)),
                                              parser->event.category, parser->event.role};
    return end;
}

TR_ALWAYS_INLINE const char *parse_category(struct tr_event_parser *parser, struct tr_lexer *lexer,
                                            const char *at) {
    uint64_t start;
    memcpy(&start, at, sizeof start);
    struct tr_recent_category *recent =
        &parser->recent_categories[(start * 0x9e3779b97f4a7c15U >> 58) % TR_RECENT_CATEGORIES];
    if (TR_UNLIKELY(!recent->spelling.size || !tr_pattern_matches(&recent->spelling, at)))
        return learn_category(parser, lexer, at, recent);
    parser->event.category = recent->id;
    parser->event.role = recent->role;
    return at + recent->spelling.size;
}

/* Reads on through "tid" if it comes next. */
static struct tr_member learn_thread(struct tr_event_parser *parser, struct tr_lexer *lexer,
                                     struct tr_member pid) {
    struct tr_event *event = &parser->event;
    struct tr_member after_pid = {tr_json_id(lexer, pid.at, &event->thread.pid), pid.glue};
    if (after_pid.at && pid.at[0] == '"' && pid.at[1] == '[')
        tr_pool_intern(&parser->pid_texts, tr_str_between(pid.at + 1, after_pid.at - 1));
    struct tr_member tid =
        after_pid.at ? tr_members_next(&parser->members, lexer, after_pid) : after_pid;
    if (!tid.at || tid.glue->field != TID)
        return after_pid;
    event->tid_text = tid.at;
    tid.at = tr_json_id(lexer, tid.at, &event->thread.tid);
    if (tid.at && tid.at - pid.at <= TR_PATTERN_SIZE && tr_id_is_number(event->thread.tid))
        parser->recent_threads[event->role] = (struct tr_recent_thread){
            tr_pattern_of(tr_str_between(pid.at, tid.at)), tid.glue, event->thread};
    return tid;
}

TR_ALWAYS_INLINE struct tr_member parse_thread(struct tr_event_parser *parser,
                                               struct tr_lexer *lexer, struct tr_member pid) {
    const struct tr_recent_thread *recent = &parser->recent_threads[parser->event.role];
    const char *end = pid.at + recent->spelling.size;
    if (!recent->tid_glue || !tr_pattern_matches(&recent->spelling, pid.at) || !tr_ends_value(*end))
        return learn_thread(parser, lexer, pid);
    parser->event.thread = recent->thread;
    return (struct tr_member){end, recent->tid_glue};
}

/* A `B` of any category is needed, to know which span each `E` ends. */
static bool is_kept(const struct tr_event_parser *parser) {
    const struct tr_event *event = &parser->event;
    if (event->phase == 'X')
        return event->role != TR_ROLE_IGNORED;
    return event->phase == 'B' || event->phase == 'E' || event->phase == 'M' ||
           tr_is_async_work(event) || (event->role == TR_ROLE_SLICE && !tr_is_flow(event)) ||
           (parser->needs & TR_NEED_MEMORY && tr_is_instant(event));
}

static bool is_decided(const struct tr_event *event) {
    return (event->phase && event->category) || tr_is_flow(event);
}

/* Arguments that come before the category, as they do with sorted keys, wait until it is known. */
static const char *pass_args(struct tr_lexer *lexer, const char *at) {
    const char *stop = lexer->simd->container_end(at + 1);
    return *stop == '}' ? stop + 1 : *stop ? tr_json_value(lexer, at) : tr_json_fail(lexer, stop);
}

/* Only for spans whose opening holds nothing else that parsing it would have noted. */
static void learn_opening(struct tr_event_parser *parser, const char *text,
                          struct tr_member start) {
    struct tr_event *event = &parser->event;
    size_t size = (size_t)(start.at - text);
    if (size < TR_SHORTEST_OPENING || size > TR_LONGEST_OPENING || event->phase != 'X' ||
        !(tr_role_is_typed_span(event->role) || event->role == TR_ROLE_FRAME) ||
        !tr_id_is_number(event->thread.tid) || !event->name.raw.size || event->name.has_escapes)
        return;
    uint32_t hash = tr_opening_hash(text);
    struct tr_opening *opening = &parser->openings.slots[hash % TR_OPENINGS];
    parser->openings.hashes[hash % TR_OPENINGS] = hash;
    opening->glue = start.glue;
    opening->thread = event->thread;
    opening->size = (uint32_t)size;
    opening->category = event->category;
    opening->name = event->name_id = tr_intern_string(parser, event->name);
    opening->role = (uint8_t)event->role;
    opening->name_offset = (uint8_t)(event->name.raw.data - text);
    opening->name_size = (uint8_t)event->name.raw.size;
    memcpy(opening->text, text, size);
}

/* Returns the first member that is left to parse. */
TR_ALWAYS_INLINE struct tr_member open_event(struct tr_event_parser *parser, struct tr_lexer *lexer,
                                             const char *text) {
    struct tr_event *event = &parser->event;
    uint32_t hash = tr_opening_hash(text);
    const struct tr_opening *opening = &parser->openings.slots[hash % TR_OPENINGS];
    if (parser->openings.hashes[hash % TR_OPENINGS] != hash || !tr_opening_matches(opening, text))
        return tr_members_next(&parser->members, lexer,
                               (struct tr_member){text, &parser->members.start});
    event->phase = 'X';
    event->role = (enum tr_role)opening->role;
    event->category = opening->category;
    event->name.raw = (struct tr_str){text + opening->name_offset, opening->name_size};
    event->name_id = opening->name;
    event->thread = opening->thread;
    return (struct tr_member){text + opening->size, opening->glue};
}

/* These only ask or order, so no work has their correlation. Some programs make millions. */
static bool starts_no_work(struct tr_str call) {
    size_t api = tr_str_starts_with(call, "cuda") ? 4 : tr_str_starts_with(call, "hip") ? 3 : 0;
    return api && tr_str_is_among(tr_str_after(call, api),
                                  "EventQuery StreamQuery StreamIsCapturing PeekAtLastError "
                                  "GetLastError GetDevice DeviceGetAttribute FuncGetAttributes");
}

/* If a span's name shows that it is not needed, the part of the name that does. Else empty. */
static struct tr_str needless_name(const struct tr_event_parser *parser) {
    const struct tr_event *event = &parser->event;
    struct tr_str name = event->name.raw, built_in = TR_STR("<built-in");
    if (event->phase != 'X' || event->name.has_escapes || parser->needs & TR_NEED_SLICES)
        return TR_STR("");
    if (event->role == TR_ROLE_RUNTIME && parser->needs & TR_NO_QUERIES && starts_no_work(name))
        return (struct tr_str){name.data, name.size + 1};
    if (event->role != TR_ROLE_FRAME)
        return TR_STR("");
    if (tr_str_starts_with(name, built_in.data))
        return (struct tr_str){name.data, built_in.size};
    return tr_is_wanted_frame(parser, name) ? TR_STR("")
                                            : (struct tr_str){name.data, name.size > 0};
}

/* The search starts at `at`, outside any string. False if the event must be parsed after all.
 * Else it sets `*end`, which is NULL on failure. */
TR_ALWAYS_INLINE bool pass_over(struct tr_event_parser *parser, struct tr_lexer *lexer,
                                const char *text, const char *at, const char **end) {
    const char *stop = lexer->simd->container_end(at);
    if (TR_LIKELY(*stop == '}')) {
        *end = stop + 1;
        parser->event.text = tr_str_between(text, *end);
    } else if (!*stop) { /* parsing on would make the result depend on where the window ends */
        *end = tr_json_fail(lexer, stop);
    }
    return *stop == '}' || !*stop;
}

/* `at` is where the search for the event's end starts. `known` is the end of what decided. */
static void learn_prefix(struct tr_event_parser *parser, const char *text, const char *at,
                         const char *known, enum tr_role role) {
    struct tr_prefix prefix = {.search_from = (uint32_t)(at - text),
                               .category = parser->event.category,
                               .role = (uint8_t)role,
                               .phase = parser->event.phase};
    tr_learn_prefix(&parser->passed_over, prefix, tr_str_between(text, known));
}

static __attribute__((noinline)) const char *parse_event(struct tr_event_parser *parser,
                                                         struct tr_lexer *lexer, const char *text,
                                                         bool whole_flows) {
    struct tr_event *event = &parser->event;
    event->phase = 0;
    event->role = TR_ROLE_UNTYPED;
    event->category = 0;
    event->name = (struct tr_json_string){0};
    event->name_id = 0;
    event->thread = (struct tr_thread){0};
    event->tid_text = NULL;
    event->start = event->duration = TR_NO_TIME;
    event->flow_id = 0;
    event->args = parser->no_args;

    const char *waiting_args = NULL, *end;
    struct tr_str sign;
    bool may_skip = !whole_flows;
    struct tr_member member = open_event(parser, lexer, text);
    unsigned seen = 0; /* a bit for each field that was parsed here */
    for (; member.at && member.glue->field != TR_FIELD_END;
         member = tr_members_next(&parser->members, lexer, member)) {
        const char *at = member.at;
        switch (member.glue->field) {
        case PHASE:
        case CATEGORY:
            at = member.glue->field == PHASE ? parse_phase(parser, lexer, at)
                                             : parse_category(parser, lexer, at);
            if (at && may_skip && is_decided(event) && !is_kept(parser)) {
                if (pass_over(parser, lexer, text, at, &end)) {
                    learn_prefix(parser, text, at, at, event->role);
                    return end;
                }
                may_skip = false;
            }
            break;
        case NAME:
            event->name_id = 0;
            at = tr_parse_text(lexer, at, &event->name);
            sign = at && may_skip ? needless_name(parser) : TR_STR("");
            if (sign.size && pass_over(parser, lexer, text, member.at, &end)) {
                if (sign.size > 1) /* first letters are too many to remember */
                    learn_prefix(parser, text, member.at, sign.data + sign.size, TR_ROLE_IGNORED);
                event->role = TR_ROLE_IGNORED;
                return end;
            }
            may_skip &= !sign.size;
            break;
        case PID:
            seen |= 1U << PID;
            member = parse_thread(parser, lexer, member);
            at = member.at;
            break;
        case TID:
            event->tid_text = at;
            at = tr_json_id(lexer, at, &event->thread.tid);
            break;
        case START:
            if (seen == OPENING_FIELDS && may_skip)
                learn_opening(parser, text, member);
            at = tr_json_time(lexer, at, &event->start);
            break;
        case DURATION:
            at = tr_json_time(lexer, at, &event->duration);
            break;
        case FLOW_ID:
            at = tr_json_id(lexer, at, &event->flow_id);
            break;
        case ARGS:
            if (*at == '{' && !is_decided(event))
                at = pass_args(lexer, waiting_args = at);
            else if (*at == '{' &&
                     (event->role == TR_ROLE_FRAME_TIME || event->role == TR_ROLE_FRAME))
                at = pass_args(lexer, at);
            else if (*at == '{' && is_kept(parser))
                at = tr_parse_args(parser, lexer, at);
            else
                at = tr_json_value(lexer, at);
            break;
        default:
            at = tr_json_value(lexer, at);
        }
        if (!at)
            return NULL;
        member.at = at;
        seen |= 1U << member.glue->field;
    }
    if (!member.at ||
        (waiting_args && is_kept(parser) && !tr_parse_args(parser, lexer, waiting_args)))
        return NULL;
    event->text = tr_str_between(text, member.at);
    return member.at;
}

const char *tr_parse_event(struct tr_event_parser *parser, struct tr_lexer *lexer, const char *text,
                           bool whole_flows) {
    const struct tr_prefix *prefix =
        whole_flows ? NULL : tr_find_prefix(&parser->passed_over, text);
    const char *end;
    if (!prefix || !pass_over(parser, lexer, text, text + prefix->search_from, &end))
        return parse_event(parser, lexer, text, whole_flows);
    parser->event.phase = prefix->phase;
    parser->event.role = (enum tr_role)prefix->role;
    parser->event.category = prefix->category;
    parser->event.start = parser->event.duration = TR_NO_TIME;
    return end;
}
