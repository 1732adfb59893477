/* Triton's Proton: each kernel lists the scopes that it was launched in, from "ROOT" to itself. */
#include "part.h"
#include "tracer/base/buf.h"
#include "tracer/base/tree.h"

#define ROOT "[\"ROOT\""

void tr_name_scoped_op(struct tr_builder *builder, struct tr_work *work, uint32_t scopes) {
    struct tr_str text = tr_text(&builder->trace, scopes);
    cJSON *list = tr_str_starts_with(text, ROOT) ? tr_try_tree(text, &builder->failed) : NULL;
    struct tr_buf path = {0};
    const char *innermost = NULL;
    for (const cJSON *scope = list ? list->child->next : NULL; scope && scope->next;
         scope = scope->next) {
        innermost = cJSON_IsString(scope) ? scope->valuestring : "";
        tr_buf_printf(&path, "%s%s", path.count ? "/" : "", innermost);
    }
    if (innermost && *innermost) {
        tr_add_stand_in_op(builder, work, tr_add_text(builder, tr_str_of(innermost)));
        tr_note_module(builder, tr_add_text(builder, tr_buf_text(&path)));
    }
    builder->failed |= path.failed;
    tr_buf_free(&path);
    cJSON_Delete(list);
}

static bool recognize(const struct tr_part *part) {
    const struct tr_trace *trace = &part->builder.trace;
    bool found = false;
    for (uint32_t id = 1; !trace->launches.count && !found && id < tr_pool_size(&trace->strings);
         id++)
        found = tr_str_starts_with(tr_text(trace, id), ROOT);
    return found && trace->work.count;
}

/* Its times count from the first kernel. */
static bool finish(struct tr_part *part) {
    part->builder.trace.traits = (struct tr_traits){0};
    part->builder.trace.zero_is_a_time = true;
    return true;
}

static const struct tr_arg_key keys[] = {
    {"call_stack", TR_ARG(args.scopes, JSON), .case_matters = true}, {0}};

const struct tr_dialect tr_proton_dialect = {"proton", .keys = keys, .recognize = recognize,
                                             .finish = finish};
