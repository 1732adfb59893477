#include "own_output.h"

#include "importer.h"
#include "tracer/model/saved_database.h"

#include <unistd.h>
#include <zlib.h>

/* A header of keys, one of which is the status. */
static bool is_own_csv(struct tr_str head) {
    struct tr_str header = tr_str_take(&head, '\n');
    for (size_t i = 0; i < header.size; i++) {
        char byte = header.data[i];
        if (!(byte >= 'a' && byte <= 'z') && !tr_is_digit(byte) && byte != '_' && byte != ',')
            return false;
    }
    return tr_str_ends_with(header, ",status") || tr_str_find(header, ",status,") ||
           tr_str_starts_with(header, "status,");
}

static bool is_own_page(struct tr_str head) {
    return tr_str_starts_with(
        head, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
              "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
              "style-src 'unsafe-inline';");
}

static size_t little_endian(const unsigned char *bytes, size_t count) {
    size_t number = 0;
    while (count--)
        number = number << 8 | bytes[count];
    return number;
}

static bool inflates_to_fixed_date(unsigned char *packed, size_t size) {
    char text[2048];
    z_stream stream = {
        .avail_in = (unsigned)size, .next_out = (unsigned char *)text, .avail_out = sizeof text};
    stream.next_in = packed;
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return false;
    inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    return tr_str_find((struct tr_str){text, sizeof text - stream.avail_out},
                       ">2000-01-01T00:00:00Z</dcterms:modified>");
}

/* tracer dates its workbooks to the year 2000. A spreadsheet that saves one changes that date. */
static bool is_own_workbook(const struct tr_file *file) {
    enum {
        PACKED_SIZE_AT = 18,
        NAME_SIZE_AT = 26,
        EXTRA_SIZE_AT = 28,
        NAME_AT = 30,
        MOST_PARTS = 10000
    };
    unsigned char part[2048];
    off_t offset = 0;
    for (int i = 0; i < MOST_PARTS; i++) {
        ssize_t size = pread(file->descriptor, part, sizeof part, offset);
        if (size < NAME_AT || memcmp(part, "PK\3\4", 4) != 0)
            return false;
        struct tr_str name = {(char *)part + NAME_AT, little_endian(part + NAME_SIZE_AT, 2)};
        size_t data = NAME_AT + name.size + little_endian(part + EXTRA_SIZE_AT, 2);
        if (data < (size_t)size && tr_str_is(name, "docProps/core.xml"))
            return inflates_to_fixed_date(part + data, (size_t)size - data);
        offset += (off_t)(data + little_endian(part + PACKED_SIZE_AT, 4));
    }
    return false;
}

/* "tracer analyze", alone on the first line. */
static bool is_own_text(struct tr_str head) {
    struct tr_str title = tr_str_take(&head, '\n');
    title = tr_str_after(title, tr_str_starts_with(title, "# ") ? 2 : 0);
    return tr_str_is(tr_str_take(&title, ' '), "tracer") && title.size && !tr_str_find(title, " ");
}

bool tr_is_own_output(const struct tr_source *source) {
    struct tr_str head = source->head;
    return tr_is_merged_trace(head) || tr_is_saved_database(head) ||
           tr_str_starts_with(head, "{\n  \"schema\": 1,\n  \"command\": ") || is_own_text(head) ||
           is_own_csv(head) || is_own_page(head) ||
           (tr_str_starts_with(head, "PK\3\4") && is_own_workbook(&source->file));
}
