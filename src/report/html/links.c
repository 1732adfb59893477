/* Links between the pages of one folder. Which pages exist is known only once all are written, so
 * each is written again with its links. */
#include "tracer/report/page_links.h"

#include "markup.h"
#include "tracer/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void append_links(struct tr_buf *to, const struct tr_page_link *links, size_t count) {
    tr_buf_puts(to, "<nav class=\"pages\" aria-label=\"Other pages\">");
    for (const struct tr_page_link *link = links; link < links + count; link++) {
        tr_buf_puts(to, "<a href=\"../");
        tr_append_markup(to, TR_WORDS, tr_words_value(link->path));
        tr_buf_puts(to, link->is_current ? "\" aria-current=\"page\">" : "\">");
        tr_append_markup(to, TR_NAME, tr_text_value(link->name));
        tr_buf_puts(to, "</a>\n");
    }
    tr_buf_puts(to, "</nav>");
}

static bool rewrite(const char *path, struct tr_str page, const struct tr_page_link *links,
                    size_t count, struct tr_error *error) {
    const char *place = tr_str_find(page, TR_LINKS_PLACE);
    struct tr_output output;
    if (!place || !tr_output_open(&output, path, error))
        return !place;
    tr_buf_append(&output.text, tr_str_between(page.data, place));
    append_links(&output.text, links, count);
    tr_buf_append(&output.text,
                  tr_str_between(place + strlen(TR_LINKS_PLACE), page.data + page.size));
    return tr_output_close(&output, error);
}

bool tr_link_page(const char *path, const struct tr_page_link *links, size_t count,
                  struct tr_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) /* a pipe has taken it already */
        return true;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    void *page = descriptor < 0 || fstat(descriptor, &status) != 0
                     ? MAP_FAILED
                     : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (page == MAP_FAILED)
        return tr_fail(error, TR_IO, "%s: cannot add its links: %s", path, strerror(cause));
    bool done = rewrite(path, (struct tr_str){page, (size_t)status.st_size}, links, count, error);
    munmap(page, (size_t)status.st_size);
    return done;
}
