/* An event's "args". */
#include "event.h"

/* Keys of one member share a field. */
static bool add_key(struct tr_event_parser *parser, const struct tr_arg_key *key) {
    struct tr_arg_key *fields = parser->arg_fields;
    for (size_t field = TR_FIRST_FIELD; field < TR_MOST_FIELDS; field++) {
        if (!fields[field].name || fields[field].offset == key->offset) {
            fields[field] = *key;
            return TR_PUSH(&parser->arg_keys,
                           ((struct tr_key){key->name, (uint8_t)field, key->case_matters}));
        }
    }
    return false;
}

void tr_choose_arg_keys(struct tr_event_parser *parser) {
    for (size_t i = 0; parser->dialects[i]; i++) {
        for (const struct tr_arg_key *key = parser->dialects[i]->keys; key && key->name; key++)
            parser->out_of_memory |= !(key->need & ~parser->needs) && !add_key(parser, key);
    }
    parser->out_of_memory |= !TR_PUSH(&parser->arg_keys, (struct tr_key){0});
}

/* `raw` is valid JSON. */
static uint32_t learn_shape(struct tr_event_parser *parser, struct tr_str raw) {
    uint32_t raw_id = tr_pool_intern(&parser->raw_shapes, raw);
    if (!raw_id || parser->out_of_memory)
        return 0;
    if (raw_id > parser->canonical_shapes.count) {
        parser->canonical.count = 0;
        if (!tr_str_is(raw, "null"))
            tr_json_append_canonical(&parser->canonical, raw, &parser->decoded);
        uint32_t id = tr_pool_intern(&parser->trace->strings, tr_buf_text(&parser->canonical));
        parser->out_of_memory = !TR_PUSH(&parser->canonical_shapes, id);
        return id;
    }
    return parser->canonical_shapes.items[raw_id - 1];
}

/* Shapes repeat, so each spelling is checked and made canonical only once. */
static const char *parse_shape(struct tr_event_parser *parser, struct tr_lexer *lexer,
                               const char *at, uint32_t *shape) {
    const char *end = (*at == '[' ? lexer->simd->container_end(at + 1) : at) + 1;
    uint32_t raw_id =
        end[-1] == ']' ? tr_pool_find(&parser->raw_shapes, tr_str_between(at, end)) : TR_NONE;
    if (raw_id <= parser->canonical_shapes.count) {
        *shape = parser->canonical_shapes.items[raw_id - 1];
        return end;
    }
    end = tr_json_value(lexer, at);
    if (end)
        *shape = learn_shape(parser, tr_str_between(at, end));
    return end;
}

static const char *parse_name(struct tr_event_parser *parser, struct tr_lexer *lexer,
                              const char *at, uint32_t *name) {
    struct tr_json_string string;
    at = tr_parse_text(lexer, at, &string);
    if (at)
        *name = tr_intern_string(parser, string);
    return at;
}

/* HIP's calls give a hipMemcpyKind. Only its copies between host and device are taken, since 3 also
 * stands for those between peers. A kernel's "kind" is no direction. */
static const char *parse_direction(struct tr_event_parser *parser, struct tr_lexer *lexer,
                                   const char *at, uint32_t *direction) {
    struct tr_json_string string;
    const char *end = tr_parse_text(lexer, at, &string);
    if (!end || parser->event.role == TR_ROLE_KERNEL)
        return end;
    struct tr_str text = *at == '"' ? string.raw : tr_str_between(at, end);
    *direction = parser->event.role != TR_ROLE_RUNTIME ? tr_direction_in(text)
                 : tr_str_is(text, "1")                ? TR_HOST_TO_DEVICE
                 : tr_str_is(text, "2")                ? TR_DEVICE_TO_HOST
                                                       : TR_OTHER_DIRECTION;
    return end;
}

/* 0 is a valid device and stream, so null must not become one. */
TR_ALWAYS_INLINE const char *parse_number(struct tr_lexer *lexer, const char *at, int64_t *number) {
    const char *end = tr_json_id(lexer, at, number);
    if (!*number && at[*at == '"'] != '0')
        *number = TR_NO_NUMBER;
    return end;
}

TR_ALWAYS_INLINE const char *pass_value(struct tr_lexer *lexer, const char *at) {
    uint64_t ignored;
    const char *end = tr_read_whole(at, &ignored);
    return end && tr_ends_value(*end) ? end : tr_json_value(lexer, at);
}

TR_ALWAYS_INLINE const char *parse_arg(struct tr_event_parser *parser, struct tr_lexer *lexer,
                                       const char *at, const struct tr_arg_key *key) {
    void *member = (char *)&parser->event + key->offset;
    int64_t *number = member;
    if (key->type == TR_ARG_ID)
        return tr_json_id(lexer, at, number);
    if (key->type == TR_ARG_NUMBER || key->type == TR_ARG_COUNT) {
        at = parse_number(lexer, at, number);
        if (key->type == TR_ARG_COUNT)
            *number = TR_MAX(*number, -1);
        return at;
    }
    if (key->type == TR_ARG_DIRECTION)
        return parse_direction(parser, lexer, at, member);
    if (key->type == TR_ARG_JSON || (key->type == TR_ARG_TEXT_OR_JSON && *at != '"'))
        return parse_shape(parser, lexer, at, member);
    return parse_name(parser, lexer, at, member);
}

const char *tr_parse_args(struct tr_event_parser *parser, struct tr_lexer *lexer,
                          const char *text) {
    struct tr_members *members = parser->args[parser->event.role];
    struct tr_member member = {text, &members->start};
    if (TR_UNLIKELY(parser->needs & TR_NEED_COMMS) && parser->event.role != TR_ROLE_RUNTIME)
        tr_clear_comm(&parser->event.comm);
    if (TR_UNLIKELY(parser->needs & TR_NEED_MEMORY))
        tr_clear_memory_args(&parser->event);
    if (TR_UNLIKELY(parser->needs & TR_NEED_RESOURCES))
        tr_clear_resources(&parser->event);
    while ((member = tr_members_next(members, lexer, member)).at) {
        uint8_t field = member.glue->field;
        if (field == TR_FIELD_END)
            return member.at;
        member.at = field == TR_FIELD_OTHER
                        ? pass_value(lexer, member.at)
                        : parse_arg(parser, lexer, member.at, &parser->arg_fields[field]);
        if (!member.at)
            break;
    }
    return NULL;
}
