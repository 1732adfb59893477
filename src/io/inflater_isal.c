#include "inflater.h"
#include "tracer/io/stream.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

enum {
    SMALL_OUTPUT = 8192,
    SMALL_INPUT = 512
};

struct tr_inflater {
    struct inflate_state state;
};

const char *tr_inflater_name(void) {
    return "ISA-L";
}

struct tr_inflater *tr_inflater_new(void) {
    return calloc(1, sizeof(struct tr_inflater));
}

void tr_inflater_free(struct tr_inflater *inflater) {
    free(inflater);
}

void tr_inflater_reset(struct tr_inflater *inflater) {
    isal_inflate_init(&inflater->state);
    inflater->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
}

enum tr_inflated tr_inflate(struct tr_inflater *inflater, struct tr_str *input, char *to,
                            size_t *size) {
    struct inflate_state *state = &inflater->state;
    state->next_in = (uint8_t *)input->data;
    /* Whatever the room, ISA-L inflates 64 KiB ahead. A look at a file's head needs far less. */
    size_t given = *size <= SMALL_OUTPUT ? TR_MIN(input->size, (size_t)SMALL_INPUT) : input->size;
    state->avail_in = (uint32_t)given;
    state->next_out = (uint8_t *)to;
    state->avail_out = (uint32_t)*size;
    int result = isal_inflate(state);
    /* On bad data near the end of its input, ISA-L can count `avail_in` down past zero. */
    size_t left = state->avail_in <= given ? state->avail_in : 0;
    *input = tr_str_after(*input, given - left);
    *size -= state->avail_out;
    if (result != ISAL_DECOMP_OK)
        return result == ISAL_INCORRECT_CHECKSUM ? TR_INFLATE_BAD_CHECKSUM : TR_INFLATE_BAD_DATA;
    return state->block_state == ISAL_BLOCK_FINISH ? TR_INFLATE_END : TR_INFLATE_MORE;
}
