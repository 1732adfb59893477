/* Reads AI Engine trace buffers, and the files that explain them. Errors name the file. */
#ifndef TRACER_IMPORT_AIE_H
#define TRACER_IMPORT_AIE_H

#include "tracer/base/buf.h"
#include "tracer/io/source.h"
#include "tracer/io/window.h"
#include "tracer/json/reader.h"
#include "tracer/model/aie_design.h"
#include "tracer/model/aie_frames.h"

/* A buffer's words, from hex text or raw binary. */
struct tr_aie_words {
    struct tr_source source;
    struct tr_window window; /* its fault tells why reading stopped early */
    bool is_text, is_cut, has_short_words;
    uint64_t lines;
};

enum {
    TR_AIE_WORDS_AT_ONCE = 4096
};

struct tr_aie_reader {
    struct tr_aie_words input;
    uint32_t words[TR_AIE_WORDS_AT_ONCE +
                   TR_AIE_PAYLOAD_WORDS]; /* so a short packet can be copied whole */
    size_t at, count;
    uint64_t first_place; /* of words[0] in the buffer */
    uint64_t bad_headers, first_bad_place, nonzero_words;
    uint32_t first_bad_header;
};

/* After a failure there is nothing to close. */
bool tr_aie_open(struct tr_aie_reader *reader, const char *path, struct tr_error *error);
/* False at the end. Gaps and packets with a bad header are passed over. */
bool tr_aie_next_packet(struct tr_aie_reader *reader, struct tr_aie_packet *packet);
void tr_aie_close(struct tr_aie_reader *reader);
/* Whether it starts with a packet whose payload starts with a Start frame. */
bool tr_looks_like_aie(struct tr_str head);
void tr_aie_split_header(uint32_t header, struct tr_aie_packet *packet);

/* Whether it starts the Chrome JSON of a capture, from tracer or from mlir-aie. */
bool tr_is_aie_timeline(struct tr_str head);

/* Free the results of these either way. */
/* The design gets a setup for each unit. `lost` counts the records that could not be used. */
bool tr_load_aie_timeline(struct tr_source *source, const struct tr_json_options *options,
                          struct tr_aie_design *design, tr_aie_edges *edges, uint64_t *lost,
                          struct tr_error *error);
bool tr_load_aie_design(const char *path, struct tr_aie_design *design, struct tr_error *error);
bool tr_load_aie_program(const char *path, struct tr_aie_program *program, struct tr_error *error);
/* The path of the likeliest MLIR file in a capture's folder, with a zero byte after it. False if
 * there is none or `to` has failed. */
bool tr_find_design_beside(const char *capture, struct tr_buf *to);

#endif
