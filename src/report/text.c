/* The report's blocks for a terminal. Names are never cut, so a table's first name column goes
 * last, and any further long values get lines of their own below the row. Where the terminal's
 * width is known, titles fold into two lines, and what still does not fit goes below its row. */
#include "tracer/base/utf8.h"
#include "tracer/report/format.h"
#include "tracer/report/reporter.h"

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[1;31m"
#define PLAIN "\033[0m"

enum {
    MOST_COLUMNS = 64,
    GAP = 2,
    BELOW = 4, /* the further indent of what stands below a row */
    SHORT_NAME = 32,
    SHORTEST_NAME = 20,
    FEWEST_ALIGNED = 3
};

struct page {
    const struct tr_style *style;
    struct tr_output *output;
    struct tr_buf *to, cell;
    size_t indent;
};

struct layout {
    size_t aligned[MOST_COLUMNS], widths[MOST_COLUMNS], aligned_count;
    size_t below[MOST_COLUMNS], below_count, label_width;
    size_t spilled[MOST_COLUMNS], spilled_count; /* too wide for the row; the last first */
    bool folds_titles;
};

static void colour(struct page *page, const char *code) {
    tr_buf_puts(page->to, page->style->colour ? code : "");
}

static void end_line(struct page *page) {
    struct tr_buf *to = page->to;
    while (to->count && to->items[to->count - 1] == ' ')
        to->count--;
    tr_buf_putc(to, '\n');
    tr_output_drain(page->output);
}

static struct tr_str cell_text(struct page *page, enum tr_type type, struct tr_value value) {
    page->cell.count = 0;
    if (value.present)
        tr_append_for_people(&page->cell, type, value);
    else if (tr_type_is_numeric(type))
        tr_buf_putc(&page->cell, '-');
    /* Keeps the decimal points in line with those of two-letter units. */
    if ((type == TR_TIME || type == TR_TIME_CHANGE) &&
        tr_str_ends_with(tr_buf_text(&page->cell), " s"))
        tr_buf_putc(&page->cell, ' ');
    if (type == TR_BYTES && tr_str_ends_with(tr_buf_text(&page->cell), " B"))
        tr_buf_puts(&page->cell, "  ");
    return tr_buf_text(&page->cell);
}

static void write_padded(struct page *page, struct tr_str text, size_t width, bool right) {
    size_t used = tr_display_width(text), padding = width > used ? width - used : 0;
    tr_buf_repeat(page->to, ' ', right ? padding : 0);
    tr_buf_append(page->to, text);
    tr_buf_repeat(page->to, ' ', right ? 0 : padding);
}

static bool is_long(enum tr_type type) {
    return type == TR_NAME || type == TR_JSON || type == TR_LIST;
}

static void put_below(struct layout *layout, const struct tr_table *table, size_t column) {
    layout->below[layout->below_count++] = column;
    layout->label_width = TR_MAX(layout->label_width, strlen(table->columns[column].title));
}

/* A folded title breaks at the space nearest its middle. Its lines are 0 and 1. */
static struct tr_str title_line(const struct layout *layout, const char *title, int line) {
    size_t size = strlen(title), best = 0;
    for (size_t at = 1; layout->folds_titles && at < size; at++)
        best = title[at] == ' ' && TR_MAX(at, size - at) < TR_MAX(best, size - best) ? at : best;
    return line ? tr_str_of(title + best + (best > 0)) : (struct tr_str){title, best};
}

/* Returns the table's width, with `name_room` for a name at its end. */
static size_t measure(struct page *page, const struct tr_table *table, size_t rows,
                      struct layout *layout, size_t name_room) {
    size_t total = page->indent - TR_MIN(page->indent, (size_t)GAP);
    for (size_t i = 0; i < layout->aligned_count; i++) {
        const struct tr_column *column = &table->columns[layout->aligned[i]];
        bool open_ended = i + 1 == layout->aligned_count && !tr_type_is_numeric(column->type);
        size_t width = TR_MAX(tr_display_width(title_line(layout, column->title, 0)),
                              tr_display_width(title_line(layout, column->title, 1)));
        for (size_t row = 0;
             row < rows && (!open_ended || (page->style->width && width < SHORT_NAME)); row++) {
            size_t own = tr_display_width(
                cell_text(page, column->type, tr_table_row(table, row)[layout->aligned[i]]));
            width = TR_MAX(width, own);
        }
        layout->widths[i] = open_ended ? 0 : width;
        total += GAP + (open_ended ? TR_MIN(width, is_long(column->type) ? name_room : SHORT_NAME)
                                   : width);
    }
    return total;
}

static struct layout lay_out(struct page *page, const struct tr_table *table, size_t rows) {
    struct layout layout = {0};
    size_t name = SIZE_MAX;
    for (size_t i = 0; i < table->column_count && i < MOST_COLUMNS; i++) {
        if (!tr_column_is_shown(table, i, rows))
            continue;
        if (!is_long(table->columns[i].type))
            layout.aligned[layout.aligned_count++] = i;
        else if (name == SIZE_MAX && table->columns[i].type != TR_JSON)
            name = i;
        else
            put_below(&layout, table, i);
    }
    if (name != SIZE_MAX)
        layout.aligned[layout.aligned_count++] = name;
    size_t width = page->style->width, has_name = name != SIZE_MAX;
    layout.folds_titles = measure(page, table, rows, &layout, SHORT_NAME) > width && width;
    while (layout.folds_titles && measure(page, table, rows, &layout, SHORTEST_NAME) > width &&
           layout.aligned_count > FEWEST_ALIGNED + has_name) {
        size_t *last = &layout.aligned[--layout.aligned_count - has_name];
        layout.spilled[layout.spilled_count++] = *last;
        *last = name;
    }
    return layout;
}

/* `values` is NULL for a line of the titles. */
static void write_aligned(struct page *page, const struct tr_table *table,
                          const struct layout *layout, const struct tr_value *values, int line) {
    for (size_t i = 0, used = page->indent; i < layout->aligned_count;
         used += layout->widths[i++] + GAP) {
        const struct tr_column *column = &table->columns[layout->aligned[i]];
        struct tr_str text = values ? cell_text(page, column->type, values[layout->aligned[i]])
                                    : title_line(layout, column->title, line);
        bool goes_below = values && i && is_long(column->type) && page->style->width && text.size &&
                          used + tr_display_width(text) > page->style->width;
        if (goes_below)
            end_line(page);
        tr_buf_repeat(page->to, ' ', goes_below ? page->indent + BELOW : i ? GAP : page->indent);
        write_padded(page, text, layout->widths[i], tr_type_is_numeric(column->type));
    }
}

/* The line holds `indent` columns already. A width of 0 leaves the text in one line. */
static void write_wrapped(struct page *page, struct tr_str text, size_t indent, size_t width) {
    for (size_t column = indent; text.size;) {
        const char *space = memchr(text.data, ' ', text.size);
        struct tr_str word = space ? tr_str_between(text.data, space + 1) : text;
        size_t word_width = tr_display_width(word);
        if (width && column > indent && column + word_width > width + (space != NULL)) {
            end_line(page);
            tr_buf_repeat(page->to, ' ', column = indent);
        }
        tr_buf_append(page->to, word);
        column += word_width;
        text = tr_str_after(text, word.size);
    }
}

static void write_spilled(struct page *page, const struct tr_table *table,
                          const struct layout *layout, size_t row) {
    size_t written = 0;
    for (size_t i = layout->spilled_count; i--;) {
        const struct tr_column *column = &table->columns[layout->spilled[i]];
        struct tr_value value = tr_table_row(table, row)[layout->spilled[i]];
        if (!value.present)
            continue;
        tr_buf_repeat(page->to, ' ', written++ ? GAP : page->indent + BELOW);
        colour(page, DIM);
        tr_buf_printf(page->to, "%s: ", column->title);
        colour(page, PLAIN);
        tr_append_for_people(page->to, column->type, value);
    }
    if (written)
        end_line(page);
}

static void write_labelled(struct page *page, const struct tr_table *table,
                           const struct layout *layout, size_t row, size_t indent) {
    for (size_t i = 0; i < layout->below_count; i++) {
        const struct tr_column *column = &table->columns[layout->below[i]];
        struct tr_value value = tr_table_row(table, row)[layout->below[i]];
        if (!value.present)
            continue;
        tr_buf_repeat(page->to, ' ', indent);
        colour(page, DIM);
        write_padded(page, tr_str_of(column->title), layout->label_width + GAP, false);
        colour(page, PLAIN);
        write_wrapped(page, cell_text(page, column->type, value),
                      indent + layout->label_width + GAP,
                      column->type == TR_NAME ? 0 : page->style->width);
        end_line(page);
    }
}

static void write_rows(struct page *page, const struct tr_table *table, size_t rows) {
    struct layout layout = lay_out(page, table, rows);
    bool has_upper_line = false;
    for (size_t i = 0; i < layout.aligned_count; i++)
        has_upper_line |= title_line(&layout, table->columns[layout.aligned[i]].title, 0).size > 0;
    for (int line = !has_upper_line; line < 2; line++) {
        colour(page, DIM);
        write_aligned(page, table, &layout, NULL, line);
        colour(page, PLAIN);
        end_line(page);
    }
    for (size_t row = 0; row < rows; row++) {
        write_aligned(page, table, &layout, tr_table_row(table, row), 0);
        end_line(page);
        write_spilled(page, table, &layout, row);
        write_labelled(page, table, &layout, row, page->indent + BELOW);
    }
}

static void write_facts(struct page *page, const struct tr_table *record) {
    struct layout layout = {0};
    for (size_t i = 0; i < record->column_count && i < MOST_COLUMNS; i++) {
        if (tr_column_is_shown(record, i, 1))
            put_below(&layout, record, i);
    }
    write_labelled(page, record, &layout, 0, page->indent);
}

static void write_words(struct page *page, const struct tr_block *block) {
    bool is_heading = block->kind <= TR_SUBHEADING, is_alert = block->kind == TR_ALERT;
    tr_buf_repeat(page->to, ' ', page->indent + (block->kind == TR_COMMAND ? GAP : 0));
    colour(page, is_alert ? RED : is_heading ? BOLD : "");
    page->cell.count = 0;
    tr_buf_puts(&page->cell, block->kind == TR_BULLET ? "- " : "");
    tr_append_visible(&page->cell, block->words);
    tr_append_visible(&page->cell, block->name);
    write_wrapped(page, tr_buf_text(&page->cell), page->indent,
                  block->kind == TR_COMMAND ? 0 : page->style->width);
    colour(page, is_alert || is_heading ? PLAIN : "");
    end_line(page);
}

static bool needs_gap(enum tr_block_kind before, enum tr_block_kind kind) {
    if (kind <= TR_SUBHEADING || kind == TR_ALERT || before == TR_ALERT)
        return true;
    if (before <= TR_SUBHEADING)
        return false;
    return kind == TR_ROWS || kind == TR_FACTS || before == TR_FACTS ||
           (before == TR_BULLET && kind != TR_BULLET);
}

static void write_text(const struct tr_report *report, const struct tr_style *style,
                       struct tr_output *output) {
    struct page page = {.style = style, .output = output, .to = &output->text};
    for (size_t i = 0; i < report->blocks.count; i++) {
        const struct tr_block *block = &report->blocks.items[i];
        if (i && needs_gap(block[-1].kind, block->kind))
            end_line(&page);
        if (block->kind <= TR_HEADING || block->kind == TR_ALERT)
            page.indent = 0;
        if (block->kind == TR_ROWS)
            write_rows(&page, block->table, TR_MIN(block->row_limit, block->table->row_count));
        else if (block->kind == TR_FACTS)
            write_facts(&page, block->table);
        else
            write_words(&page, block);
        if (block->kind <= TR_HEADING)
            page.indent = GAP;
    }
    output->text.failed |= page.cell.failed;
    tr_buf_free(&page.cell);
}

const struct tr_reporter tr_text_reporter = {"text", ".txt", write_text, TR_ON_PAPER};
