/* The report's blocks as GitHub-flavoured Markdown, with its warnings, since it travels alone. */
#include "tracer/base/utf8.h"
#include "tracer/report/format.h"
#include "tracer/report/reporter.h"

struct page {
    struct tr_output *output;
    struct tr_buf *to, cell;
};

static bool is_word_byte(struct tr_str text, size_t at) {
    return at < text.size && (tr_is_letter(text.data[at]) || tr_is_digit(text.data[at]));
}

/* `text` holds no control character. */
static void write_escaped(struct tr_buf *to, struct tr_str text) {
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        bool within_word = byte == '_' && is_word_byte(text, i - 1) && is_word_byte(text, i + 1);
        bool starts_link = byte == ':' && tr_str_starts_with(tr_str_after(text, i), "://");
        if (byte == '<' || byte == '>' || byte == '&' || byte == '|') {
            tr_buf_puts(to, byte == '<'   ? "&lt;"
                            : byte == '>' ? "&gt;"
                            : byte == '&' ? "&amp;"
                                          : "&#124;");
            continue;
        }
        if (starts_link || (!within_word && strchr("\\`*_[]~#$@", byte)))
            tr_buf_putc(to, '\\');
        tr_buf_putc(to, byte);
    }
}

/* A code span shows text as it is, but renderers disagree on pipes and backticks within one. */
static void write_name(struct tr_buf *to, struct tr_str name) {
    bool as_code = name.size && !tr_str_find(name, "`") && !tr_str_find(name, "|") &&
                   !tr_str_find(name, "</") && !tr_str_find(name, "<!");
    if (!as_code) {
        write_escaped(to, name);
        return;
    }
    tr_buf_putc(to, '`');
    tr_buf_append(to, name);
    tr_buf_putc(to, '`');
}

static void write_value(struct page *page, enum tr_type type, struct tr_value value) {
    page->cell.count = 0;
    if (value.present)
        tr_append_for_people(&page->cell, type, value);
    bool is_name = type == TR_NAME || type == TR_JSON || type == TR_LIST;
    (is_name ? write_name : write_escaped)(page->to, tr_buf_text(&page->cell));
}

static void write_rows(struct page *page, const struct tr_table *table, size_t rows) {
    uint64_t shown = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (tr_column_is_shown(table, i, rows)) {
            shown |= UINT64_C(1) << i;
            tr_buf_printf(page->to, "| %s ", table->columns[i].title);
        }
    }
    tr_buf_puts(page->to, "|\n");
    for (size_t i = 0; i < table->column_count; i++) {
        if (shown >> i & 1)
            tr_buf_puts(page->to, tr_type_is_numeric(table->columns[i].type) ? "|--:" : "|---");
    }
    tr_buf_puts(page->to, "|\n");
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            if (!(shown >> i & 1))
                continue;
            tr_buf_puts(page->to, "| ");
            write_value(page, table->columns[i].type, tr_table_row(table, row)[i]);
            tr_buf_putc(page->to, ' ');
        }
        tr_buf_puts(page->to, "|\n");
        tr_output_drain(page->output);
    }
}

static void write_facts(struct page *page, const struct tr_table *record) {
    for (size_t i = 0; i < record->column_count; i++) {
        if (!tr_column_is_shown(record, i, 1))
            continue;
        tr_buf_printf(page->to, "- **%s:** ", record->columns[i].title);
        write_value(page, record->columns[i].type, record->cells[i]);
        tr_buf_putc(page->to, '\n');
    }
}

static void write_words(struct page *page, const struct tr_block *block) {
    static const char *const openings[] = {
        [TR_TITLE] = "# ", [TR_HEADING] = "## ", [TR_SUBHEADING] = "### ",
        [TR_NOTE] = "",    [TR_BULLET] = "- ",   [TR_ALERT] = "> **"};
    if (block->kind == TR_COMMAND) { /* no fence can close within a line that starts otherwise */
        tr_buf_puts(page->to, "```sh\n");
        tr_append_visible(page->to, block->words);
        tr_append_visible(page->to, block->name);
        tr_buf_puts(page->to, "\n```\n");
        return;
    }
    tr_buf_puts(page->to, openings[block->kind]);
    write_value(page, TR_WORDS, tr_text_value(block->words));
    write_value(page, TR_NAME, tr_text_value(block->name));
    tr_buf_puts(page->to, block->kind == TR_ALERT ? "**\n" : "\n");
}

static void write_markdown(const struct tr_report *report, const struct tr_style *style,
                           struct tr_output *output) {
    (void)style;
    struct page page = {.output = output, .to = &output->text};
    for (size_t i = 0; i < report->blocks.count; i++) {
        const struct tr_block *block = &report->blocks.items[i];
        tr_buf_puts(page.to,
                    i && (block->kind != TR_BULLET || block[-1].kind != TR_BULLET) ? "\n" : "");
        if (block->kind == TR_ROWS)
            write_rows(&page, block->table, TR_MIN(block->row_limit, block->table->row_count));
        else if (block->kind == TR_FACTS)
            write_facts(&page, block->table);
        else
            write_words(&page, block);
    }
    for (size_t i = 0; i < report->warnings.count; i++) {
        tr_buf_puts(page.to, i ? "- " : "\n## Warnings\n\n- ");
        write_value(&page, TR_WORDS, tr_words_value(report->warnings.items[i].message));
        tr_buf_putc(page.to, '\n');
    }
    output->text.failed |= page.cell.failed;
    tr_buf_free(&page.cell);
}

const struct tr_reporter tr_markdown_reporter = {"markdown", ".md", write_markdown, TR_ON_PAPER};
