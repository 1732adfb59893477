#include "tracer/pipeline/aie.h"

#include "tracer/import/aie.h"
#include "tracer/import/identify.h"

#include <inttypes.h>

static bool warn_of_damage(struct tr_aie_capture *capture, const struct tr_aie_reader *reader) {
    const struct tr_error *fault = &reader->input.window.fault;
    tr_warnings *warnings = &capture->warnings;
    uint64_t offset = 4 * reader->first_bad_place;
    struct tr_aie_packet claimed;
    tr_aie_split_header(reader->first_bad_header, &claimed);
    capture->partial = reader->bad_headers || reader->input.is_cut || fault->code;
    if (!tr_warn(warnings, "bad_header", reader->bad_headers,
                 "%s: %" PRIu64 " packet%s dropped for a bad header; the first, %08" PRIx32
                 " at offset %" PRIu64 " (word %" PRIu64 "), has %s and names tile%d,%d",
                 capture->path, reader->bad_headers, reader->bad_headers == 1 ? " is" : "s are",
                 reader->first_bad_header, offset, offset / 4,
                 __builtin_parity(reader->first_bad_header) ? "reserved bits set" : "bad parity",
                 claimed.row, claimed.column))
        return false;
    if (reader->bad_headers)
        warnings->items[warnings->count - 1].offset = (int64_t)offset;
    return tr_warn(warnings, "cut_short", reader->input.is_cut,
                   "%s: it ends inside the word at offset %" PRIu64 ", which is dropped",
                   capture->path, 4 * capture->words) &&
           tr_warn(warnings, "unread_text", fault->code != TR_OK, "%s: reading stopped: %s",
                   capture->path, fault->message);
}

static bool is_other_trace(const struct tr_request *request, const struct tr_source *source) {
    struct tr_identity identity = {0};
    if (source->path && source->file.seekable)
        tr_identify(source->path, TR_TRACE_FILE, request->load.json.simd, &identity);
    return identity.kinds == TR_TRACE_FILE;
}

static bool check_result(const struct tr_request *request, const struct tr_aie_capture *capture,
                         const struct tr_aie_reader *reader, struct tr_error *error) {
    const struct tr_error *fault = &reader->input.window.fault;
    uint64_t packets = reader->nonzero_words - reader->bad_headers;
    if (!capture->units.count && is_other_trace(request, &reader->input.source))
        return tr_fail(error, TR_UNRELATED,
                       "this is no AI Engine trace; read it with: tracer analyze FILE");
    if (fault->code && (fault->code != TR_DAMAGED || !capture->units.count))
        return tr_fail(error, fault->code, "%s%s",
                       fault->code == TR_DAMAGED ? "this is no AI Engine trace: " : "",
                       fault->message);
    if (!reader->nonzero_words)
        return tr_fail(error, TR_NOT_A_TRACE,
                       capture->words ? "the buffer is all zeros: no unit filled a packet"
                                      : "the file is empty");
    /* One word in 4,096 is a valid header by chance. */
    return (capture->units.count && 100 * packets > reader->bad_headers) ||
           tr_fail(error, TR_NOT_A_TRACE,
                   "this is no AI Engine trace: its packets have no valid headers; the first word "
                   "is %08" PRIx32,
                   reader->first_bad_header);
}

/* A timeline names its own units and slots, so it needs no design. */
static bool read_timeline(const struct tr_request *request, struct tr_source *source,
                          struct tr_aie_capture *capture, struct tr_error *error) {
    tr_aie_edges edges = {0};
    uint64_t lost = 0;
    if (capture->keeps_packets)
        return tr_fail(
            error, TR_USAGE,
            "this is a timeline already; -o and --frames need the buffer that it was made from");
    tr_aie_design_free(&capture->design);
    capture->is_timeline = true;
    bool done =
        tr_load_aie_timeline(source, &request->load.json, &capture->design, &edges, &lost, error) &&
        ((tr_aie_add_edges(capture, &edges) &&
          tr_warn(&capture->warnings, "unusable_event", lost,
                  "%s: %" PRIu64 " record%s cut or unusable, and left out", capture->path, lost,
                  lost == 1 ? " is" : "s are")) ||
         tr_out_of_memory(error));
    capture->partial |= lost > 0;
    free(edges.items);
    return done;
}

static bool read_buffer(const struct tr_request *request, struct tr_aie_reader *reader,
                        struct tr_aie_capture *capture, struct tr_error *error) {
    struct tr_aie_packet packet;
    bool done = true;
    while (done && tr_aie_next_packet(reader, &packet))
        done = tr_aie_add_packet(capture, &packet, error);
    capture->is_text = reader->input.is_text;
    capture->words = reader->first_place + reader->count;
    return done && check_result(request, capture, reader, error) &&
           ((warn_of_damage(capture, reader) && tr_aie_finish(capture)) || tr_out_of_memory(error));
}

bool tr_read_aie_capture(const struct tr_request *request, const char *path, const char *design,
                         struct tr_aie_capture *capture, struct tr_error *error) {
    struct tr_aie_reader reader;
    if ((design && !tr_load_aie_design(design, &capture->design, error)) ||
        !tr_aie_open(&reader, path, error))
        return false;
    capture->path = tr_input_name(path);
    bool done = tr_is_aie_timeline(reader.input.source.head)
                    ? read_timeline(request, &reader.input.source, capture, error)
                    : read_buffer(request, &reader, capture, error);
    tr_aie_close(&reader);
    for (size_t i = 0; done && request->load.strict && i < capture->warnings.count; i++) {
        const struct tr_warning *warning = &capture->warnings.items[i];
        if (tr_str_is_among(tr_str_of(warning->code),
                            "bad_header cut_short unread_text unassigned_code cut_packet cut_frame "
                            "overrun unusable_event"))
            return tr_fail(error, TR_DAMAGED, "--strict allows no damage: %s", warning->message);
    }
    return done || tr_error_name_file(error, capture->path);
}
