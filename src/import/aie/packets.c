/* A buffer is packets of eight words, with gaps where nothing was written. Headers are found by
 * position, since payload can look like one. */
#include "tracer/import/import.h"
#include "words.h"

#define FILLER 0xfefefefeU
#define ZERO_IN_HEADERS 0x70008fe0U

enum {
    PACKET_WORDS = 1 + TR_AIE_PAYLOAD_WORDS,
    BLOCK = 256 << 10
};

static bool is_header(uint32_t word) {
    return !(word & ZERO_IN_HEADERS) && __builtin_parity(word);
}

static bool is_start(uint32_t word) {
    return word >> 27 == 0x1e;
}

static bool is_blank(uint32_t word) {
    return !word || word == TR_AIE_HOST_FILL;
}

void tr_aie_split_header(uint32_t header, struct tr_aie_packet *packet) {
    packet->column = header >> 21 & (TR_AIE_COLUMNS - 1);
    packet->row = header >> 16 & (TR_AIE_ROWS - 1);
    packet->type = header >> 12 & (TR_AIE_PACKET_TYPES - 1);
}

bool tr_aie_open(struct tr_aie_reader *reader, const char *path, struct tr_error *error) {
    struct tr_aie_words *input = &reader->input;
    *reader = (struct tr_aie_reader){0};
    if (!tr_source_open(&input->source, path, error))
        return tr_error_name_file(error, tr_input_name(path));
    input->is_text = tr_is_aie_text(input->source.head);
    tr_window_open(&input->window, input->source.stream, 0, BLOCK);
    return true;
}

/* Returns the words from `at`: more than a packet's, unless the buffer ends. */
static size_t look_ahead(struct tr_aie_reader *reader) {
    size_t left = reader->count - reader->at;
    if (left <= PACKET_WORDS && (!reader->count || reader->count == TR_AIE_WORDS_AT_ONCE)) {
        memmove(reader->words, reader->words + reader->at, left * sizeof *reader->words);
        reader->first_place += reader->at;
        reader->at = 0;
        left +=
            tr_read_aie_words(&reader->input, reader->words + left, TR_AIE_WORDS_AT_ONCE - left);
        reader->count = left;
    }
    return left;
}

/* Zeros at a packet's end are payload, unless the buffer was never written from there on. */
static size_t written_part(const uint32_t *words, size_t left) {
    size_t size = TR_MIN(left, (size_t)PACKET_WORDS), written = size;
    while (is_blank(words[written - 1]))
        written--;
    bool gap_follows = left > PACKET_WORDS ? is_blank(words[PACKET_WORDS])
                                           : size < PACKET_WORDS || words[written - 1] == FILLER;
    return gap_follows ? written : size;
}

/* A status read leaves a header with the id 27 or 28, and one word, after the trace. */
static bool is_status_reply(const struct tr_aie_reader *reader, const uint32_t *words,
                            size_t left) {
    uint32_t id = words[0] & 31;
    return (id == 27 || id == 28) && reader->nonzero_words > 1 && left >= 2 &&
           !is_start(words[1]) &&
           (left == 2 || is_blank(words[2]) ||
            (is_header(words[2]) && ((words[2] & 31) == 27 || (words[2] & 31) == 28)));
}

bool tr_aie_next_packet(struct tr_aie_reader *reader, struct tr_aie_packet *packet) {
    for (size_t left; (left = look_ahead(reader));) {
        const uint32_t *words = reader->words + reader->at;
        uint64_t place = reader->first_place + reader->at;
        if (is_blank(*words)) {
            reader->at++;
            continue;
        }
        reader->nonzero_words++;
        if (is_header(*words) && is_status_reply(reader, words, left)) {
            reader->at += 2;
            continue;
        }
        reader->at += TR_MIN(left, (size_t)PACKET_WORDS);
        if (is_header(*words)) {
            tr_aie_split_header(*words, packet);
            packet->place = place;
            packet->count = (uint8_t)(written_part(words, left) - 1);
            memcpy(packet->words, words + 1, sizeof packet->words);
            return true;
        }
        if (!reader->bad_headers++) {
            reader->first_bad_place = place;
            reader->first_bad_header = *words;
        }
    }
    return false;
}

void tr_aie_close(struct tr_aie_reader *reader) {
    tr_window_close(&reader->input.window);
    tr_source_close(&reader->input.source);
}

bool tr_looks_like_aie(struct tr_str head) {
    char text[1024 + TR_PADDING] = {0};
    uint32_t words[64];
    size_t size = TR_MIN(head.size, sizeof text - TR_PADDING), at = 0;
    memcpy(text, head.data, size);
    struct tr_aie_words input = {.window = {.at = text, .end = text + size, .final = true},
                                 .is_text = tr_is_aie_text(head)};
    size_t count = tr_read_aie_words(&input, words, TR_COUNT(words));
    while (at < count && !words[at])
        at++;
    return at + 1 < count && is_header(words[at]) && is_start(words[at + 1]);
}
