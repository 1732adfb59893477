/* One page that loads nothing. Its words and the first rows of its tables are plain HTML, for
 * viewers that run no script; the script then draws the whole tables and the charts. */
#include "data.h"
#include "markup.h"
#include "tracer/report/format.h"
#include "tracer/report/reporter.h"

enum {
    PLAIN_ROWS = 25
};

/* clang-format off */
static const unsigned char style_sheet[] = {
#include "page.css.inc"
#include "tables.css.inc"
#include "charts.css.inc"
#include "narrow.css.inc"
};
static const unsigned char script[] = {
#include "values.js.inc"
#include "elements.js.inc"
#include "address.js.inc"
#include "search.js.inc"
#include "cells.js.inc"
#include "tables.js.inc"
#include "axes.js.inc"
#include "charts.js.inc"
#include "roofline.js.inc"
#include "lanes.js.inc"
#include "timeline.js.inc"
#include "flame.js.inc"
#include "page.js.inc"
};
/* clang-format on */

struct page {
    const struct tr_report *report;
    struct tr_output *output;
    struct tr_buf *to, anchor;
    struct tr_pool anchors;
    size_t sections;
    bool in_article;
};

static void write_element(struct page *page, const char *opening, enum tr_type type,
                          struct tr_value value, const char *closing) {
    tr_buf_puts(page->to, opening);
    if (type == TR_LINK && value.present) {
        write_element(page, "<a href=\"./", TR_WORDS, value, "\">");
        write_element(page, "", TR_WORDS, value, "</a>");
    } else {
        tr_append_markup(page->to, type, value);
    }
    tr_buf_puts(page->to, closing);
}

static void write_words(struct page *page, const char *opening, const struct tr_block *block,
                        const char *closing) {
    write_element(page, opening, TR_WORDS, tr_text_value(block->words), "");
    if (block->name.size)
        write_element(page, "<code>", TR_NAME, tr_text_value(block->name), "</code>");
    tr_buf_puts(page->to, closing);
}

static void write_facts(struct page *page, const struct tr_table *record) {
    tr_buf_puts(page->to, "<dl>");
    for (size_t i = 0; i < record->column_count; i++) {
        if (!tr_column_is_shown(record, i, 1))
            continue;
        write_element(page, "<div><dt>", TR_WORDS, tr_words_value(record->columns[i].title),
                      "</dt>");
        write_element(page, "<dd>", record->columns[i].type, record->cells[i], "</dd></div>");
    }
    tr_buf_puts(page->to, "</dl>\n");
}

/* A table of links is written whole. */
static void write_plain_table(struct page *page, const struct tr_table *table) {
    size_t rows = TR_MIN(table->row_count, (size_t)PLAIN_ROWS);
    for (size_t i = 0; i < table->column_count; i++)
        rows = table->columns[i].type == TR_LINK ? table->row_count : rows;
    uint64_t shown = 0;
    tr_buf_puts(page->to, "<table><tr>");
    for (size_t i = 0; i < table->column_count; i++) {
        shown |= (uint64_t)tr_column_is_shown(table, i, rows) << i;
        if (shown >> i & 1)
            write_element(
                page, tr_type_is_numeric(table->columns[i].type) ? "<th class=\"figure\">" : "<th>",
                TR_WORDS, tr_words_value(table->columns[i].title), "</th>");
    }
    for (size_t row = 0; row < rows; row++) {
        tr_buf_puts(page->to, "</tr>\n<tr>");
        for (size_t i = 0; i < table->column_count; i++) {
            enum tr_type type = table->columns[i].type;
            if (shown >> i & 1)
                write_element(page,
                              tr_type_is_numeric(type) ? "<td class=\"figure\">"
                                                       : "<td class=\"name\">",
                              type, tr_table_row(table, row)[i], "</td>");
        }
        tr_output_drain(page->output);
    }
    tr_buf_puts(page->to, "</tr></table>");
    if (rows < table->row_count)
        tr_buf_printf(page->to, "<p>%s more rows show where scripts may run.</p>",
                      tr_format_count(table->row_count - rows).text);
}

static void write_figure(struct page *page, const struct tr_block *block) {
    static const char *const charts[] = {
        [TR_BARS] = "bars",           [TR_STACKED] = "stacked",   [TR_TIMELINE] = "timeline",
        [TR_HISTOGRAM] = "histogram", [TR_ROOFLINE] = "roofline", [TR_HEAT_MAP] = "heatMap",
        [TR_COURSE] = "course",       [TR_FLAME] = "flame"};
    tr_buf_printf(page->to, "<figure data-draw=\"%s\" data-rows=\"%zu\">",
                  block->kind == TR_ROWS ? "rows" : charts[block->chart],
                  TR_MIN(block->row_limit, block->table->row_count));
    if (block->kind == TR_ROWS || block->chart == TR_BARS)
        write_plain_table(page, block->table);
    else
        tr_buf_puts(page->to, "<p>This chart shows where scripts may run.</p>");
    tr_buf_puts(page->to, "</figure>\n");
}

static void write_warnings(struct page *page, const tr_warnings *warnings) {
    for (size_t i = 0; i < warnings->count; i++)
        write_element(page, "<p class=\"warning\"><b>Warning:</b> ", TR_WORDS,
                      tr_words_value(warnings->items[i].message), ".</p>\n");
}

static void close_article(struct page *page) {
    tr_buf_puts(page->to, page->in_article ? "</article>\n" : "");
    page->in_article = false;
}

static void close_section(struct page *page) {
    close_article(page);
    if (!page->sections)
        write_warnings(page, &page->report->warnings);
    tr_buf_puts(page->to, page->sections++ ? "</section>\n" : "</header>\n");
}

static void open_section(struct page *page, const struct tr_block *heading) {
    struct tr_buf *anchor = &page->anchor;
    anchor->count = 0;
    tr_append_anchor(anchor, heading->words);
    if (tr_pool_find(&page->anchors, tr_buf_text(anchor)) != TR_NONE)
        tr_buf_printf(anchor, "--%zu", page->sections);
    tr_pool_intern(&page->anchors, tr_buf_text(anchor));
    tr_buf_printf(page->to, "<section id=\"%.*s\">", TR_STR_ARGS(tr_buf_text(anchor)));
    write_words(page, "<h2>", heading, "</h2>\n");
}

static void write_pointer(struct page *page, const struct tr_block *pointer) {
    const struct tr_block *block = page->report->blocks.items,
                          *end = block + page->report->blocks.count;
    while (block < end &&
           !(block->kind == TR_HEADING && tr_str_equal(block->words, pointer->words)))
        block++;
    if (block == end)
        return;
    tr_buf_puts(page->to, "<a class=\"evidence\" href=\"#");
    tr_append_anchor(page->to, pointer->words);
    write_element(page, "\" data-row=\"", TR_NAME, tr_text_value(pointer->name), "\">");
    write_element(page, "", TR_WORDS, tr_text_value(pointer->words), "</a>\n");
}

static void write_answers(struct page *page) {
    for (size_t i = 0; i < page->report->blocks.count; i++) {
        if (page->report->blocks.items[i].kind == TR_ANSWER)
            write_words(page, "<p class=\"answer\">", &page->report->blocks.items[i], "</p>\n");
    }
}

static void write_block(struct page *page, const struct tr_block *block) {
    switch (block->kind) {
    case TR_TITLE:
        write_words(page, "<h1>", block, "</h1>\n");
        write_answers(page);
        break;
    case TR_ANSWER:
        break;
    case TR_POINTER:
        write_pointer(page, block);
        break;
    case TR_HEADING:
        close_section(page);
        open_section(page, block);
        break;
    case TR_SUBHEADING:
        close_article(page);
        page->in_article = true;
        write_words(page, "<article><h3>", block, "</h3>\n");
        break;
    case TR_NOTE:
    case TR_BULLET:
        write_words(page, block->kind == TR_NOTE ? "<p>" : "<p class=\"bullet\">", block, "</p>\n");
        break;
    case TR_ALERT:
        write_words(page, "<p class=\"alert\" role=\"alert\">", block, "</p>\n");
        break;
    case TR_COMMAND:
        write_words(page, "<pre>", block, "</pre>\n");
        break;
    case TR_FACTS:
        write_facts(page, block->table);
        break;
    default:
        write_figure(page, block);
    }
}

static void write_html(const struct tr_report *report, const struct tr_style *style,
                       struct tr_output *output) {
    (void)style;
    struct page page = {.report = report, .output = output, .to = &output->text};
    tr_buf_puts(
        page.to,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>");
    if (report->blocks.count) {
        tr_append_markup(page.to, TR_WORDS, tr_text_value(report->blocks.items[0].words));
        tr_append_markup(page.to, TR_NAME, tr_text_value(report->blocks.items[0].name));
    }
    tr_buf_puts(page.to, "</title>\n<style>\n");
    tr_buf_append(page.to, (struct tr_str){(const char *)style_sheet, sizeof style_sheet});
    tr_buf_puts(page.to, "</style>\n</head>\n<body>\n<main>\n" TR_LINKS_PLACE "\n<header>\n");
    for (size_t i = 0; i < report->blocks.count; i++)
        write_block(&page, &report->blocks.items[i]);
    close_section(&page);
    tr_buf_puts(page.to, "<footer>Made by tracer " TRACER_VERSION
                         ".</footer>\n</main>\n<svg id=\"blank\"></svg>\n"
                         "<script id=\"data\" type=\"application/json\">");
    tr_write_page_data(report, output);
    tr_buf_puts(page.to, "</script>\n<script>\n'use strict';\n");
    tr_buf_append(page.to, (struct tr_str){(const char *)script, sizeof script});
    tr_buf_puts(page.to, "</script>\n</body>\n</html>\n");
    output->text.failed |= page.anchor.failed || page.anchors.failed;
    tr_buf_free(&page.anchor);
    tr_pool_free(&page.anchors);
}

const struct tr_reporter tr_html_reporter = {"html", ".html", write_html, TR_ON_SCREEN};
