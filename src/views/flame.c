#include "tracer/views/flame.h"

#include "tracer/base/sort.h"

enum {
    MOST_DRAWN = 6000
};

static const struct tr_column columns[] = {
    {NULL, "Frame", TR_NAME, "A module, function, op or kernel"},
    {NULL, "Depth", TR_NUMBER, "The number of frames around it"},
    {NULL, "Total", TR_TIME, "Its time, with that of the frames in it"},
    {NULL, "Self", TR_TIME, "The part in none of the frames that are listed in it"},
};

/* By frame, with the ground at 0. */
struct node {
    int64_t total, listed; /* the second is of its children that are drawn */
    uint32_t first_child, sibling;
};

struct tree {
    const struct tr_flame *flame;
    struct node *nodes;
};

/* A parent is never narrower than its child, and so comes before it. */
static int widest_first(const void *context, uint32_t a, uint32_t b) {
    const struct tree *tree = context;
    const struct tr_flame_frame *x = &tree->flame->frames.items[a],
                                *y = &tree->flame->frames.items[b];
    int order = TR_ORDER(tree->nodes[b + 1].total, tree->nodes[a + 1].total);
    order = order ? order : TR_ORDER(x->depth, y->depth);
    return order ? order
                 : tr_str_compare(tr_pool_text(&tree->flame->names, x->name),
                                  tr_pool_text(&tree->flame->names, y->name));
}

static bool link_widest(const struct tree *tree, size_t most) {
    const struct tr_flame_frame *frames = tree->flame->frames.items;
    size_t count = tree->flame->frames.count;
    for (size_t i = count; i--;) {
        struct node *node = &tree->nodes[i + 1], *parent = &tree->nodes[frames[i].parent];
        node->total = tr_capped_sum(node->total, frames[i].self);
        parent->total = tr_capped_sum(parent->total, node->total);
    }
    uint32_t *order = tr_sorted_indexes(count, widest_first, tree);
    for (size_t i = TR_MIN(count, most); order && i--;) {
        struct node *node = &tree->nodes[order[i] + 1],
                    *parent = &tree->nodes[frames[order[i]].parent];
        if (!node->total)
            continue;
        node->sibling = parent->first_child;
        parent->first_child = order[i] + 1;
        parent->listed = tr_capped_sum(parent->listed, node->total);
    }
    bool done = order != NULL;
    free(order);
    return done;
}

static struct tr_table *list_frames(struct tr_report *report, const struct tree *tree) {
    const struct tr_flame *flame = tree->flame;
    struct tr_table *table = TR_TABLE_NEW(report, columns);
    for (uint32_t at = tree->nodes[0].first_child; at;) {
        const struct tr_flame_frame *frame = &flame->frames.items[at - 1];
        const struct node *node = &tree->nodes[at];
        TR_TABLE_ADD(report, table, tr_text_value(tr_pool_text(&flame->names, frame->name)),
                     tr_integer_value(frame->depth), tr_integer_value(node->total),
                     tr_integer_value(node->total - node->listed));
        while (at && !node->first_child && !tree->nodes[at].sibling)
            at = flame->frames.items[at - 1].parent;
        at = node->first_child ? node->first_child : tree->nodes[at].sibling;
    }
    return table;
}

void tr_view_flame(struct tr_report *report, const struct tr_flame *flame, const char *what,
                   bool is_whole) {
    if (!flame->frames.count)
        return;
    struct tree tree = {flame, tr_array_new(flame->frames.count + 1, sizeof *tree.nodes)};
    enum tr_medium medium = report->place.only;
    report->failed |= !tree.nodes || !link_widest(&tree, is_whole ? SIZE_MAX : MOST_DRAWN);
    if (!report->failed && tree.nodes && tree.nodes[0].total) {
        report->place.only = TR_ON_SCREEN;
        tr_report_heading(report, "Flame graph");
        tr_report_note(report,
                       "%s. A box is as wide as its time, and the boxes below it are its parts. "
                       "Choose one to enlarge it.%s",
                       what,
                       flame->frames.count > MOST_DRAWN
                           ? " The narrowest are left out; --format folded has all."
                           : "");
        tr_report_chart(report, TR_FLAME, list_frames(report, &tree), NULL);
        report->place.only = medium;
    }
    free(tree.nodes);
}
