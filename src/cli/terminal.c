#include "terminal.h"

#include "tracer/base/error.h"
#include "tracer/base/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    FIRST_DRAW_NS = 250000000,
    REDRAW_NS = 100000000,
    BAR_WIDTH = 30
};

static bool understands_escapes(int descriptor) {
    const char *term = getenv("TERM");
    return isatty(descriptor) && !(term && strcmp(term, "dumb") == 0);
}

bool tr_wants_colour(int descriptor) {
    const char *no_colour = getenv("NO_COLOR");
    return understands_escapes(descriptor) && !(no_colour && *no_colour);
}

size_t tr_terminal_width(int descriptor) {
    struct winsize size;
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

/* At spaces, and only on a terminal: in a log, a message stays one line. */
static void break_lines(struct tr_buf *text, size_t column, size_t width) {
    for (size_t at = 0, space = 0; width && at < text->count; at++) {
        space = text->items[at] == ' ' ? at : space;
        if (++column > width && space) {
            text->items[space] = '\n';
            column = at - space;
            space = 0;
        }
    }
}

void tr_tell(const char *kind, const char *format, ...) {
    char message[sizeof(struct tr_error) + 64];
    va_list arguments;
    va_start(arguments, format);
    tr_format_message(message, sizeof message, format, arguments);
    va_end(arguments);
    struct tr_buf visible = {0};
    tr_append_visible(&visible, tr_str_of(message));
    struct tr_str text = visible.failed ? TR_STR("out of memory") : tr_buf_text(&visible);
    if (!visible.failed)
        break_lines(&visible, strlen("tracer: : ") + strlen(kind),
                    tr_terminal_width(STDERR_FILENO));
    bool colour = tr_wants_colour(STDERR_FILENO);
    const char *code = strcmp(kind, "warning") == 0 ? "\033[33m" : "\033[1m";
    fprintf(stderr, "tracer: %s%s:%s %.*s\n", colour ? code : "", kind, colour ? "\033[0m" : "",
            TR_STR_ARGS(text));
    tr_buf_free(&visible);
}

static void draw(uint64_t bytes, uint64_t file_size) {
    if (!file_size) {
        fprintf(stderr, "\rReading: %.0f MB", (double)bytes / 1e6);
        return;
    }
    double share = (double)TR_MIN(bytes, file_size) / (double)file_size;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '-', BAR_WIDTH);
    memset(bar, '#', (size_t)(share * BAR_WIDTH));
    fprintf(stderr, "\rReading [%s] %3.0f%% of %.0f MB", bar, 100 * share, (double)file_size / 1e6);
}

static void advance(struct tr_progress *progress, uint64_t bytes, uint64_t file_size) {
    struct tr_progress_bar *bar = (struct tr_progress_bar *)progress;
    pthread_mutex_lock(&bar->lock);
    bar->bytes += bytes;
    if (tr_now() >= bar->next_draw) {
        draw(bar->bytes, bar->total ? bar->total : file_size);
        bar->drawn = true;
        bar->next_draw = tr_now() + REDRAW_NS;
    }
    pthread_mutex_unlock(&bar->lock);
}

static void restart(struct tr_progress *progress, uint64_t total) {
    struct tr_progress_bar *bar = (struct tr_progress_bar *)progress;
    if (bar->drawn)
        fprintf(stderr, "\r%*s\r", BAR_WIDTH + 30, "");
    bar->drawn = false;
    bar->bytes = 0;
    bar->total = total;
    bar->next_draw = tr_now() + FIRST_DRAW_NS;
}

struct tr_progress *tr_progress_bar_init(struct tr_progress_bar *bar) {
    *bar =
        (struct tr_progress_bar){.progress = {advance, restart}, .lock = PTHREAD_MUTEX_INITIALIZER};
    return isatty(STDERR_FILENO) ? &bar->progress : NULL;
}

void tr_tell_times(const struct tr_stopwatch *watch) {
    static const char *const names[TR_STAGES] = {"reading", "inflating", "parsing", "linking",
                                                 "reporting"};
    for (size_t stage = 0; stage < TR_STAGES; stage++)
        tr_tell("times", "%-9s %8.3f s wall %8.3f s CPU", names[stage],
                (double)watch->spent[stage].wall / 1e9, (double)watch->spent[stage].cpu / 1e9);
}
