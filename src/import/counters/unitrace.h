/* What the readers of unitrace's headers, rows and instructions share. */
#ifndef TRACER_IMPORT_COUNTERS_UNITRACE_H
#define TRACER_IMPORT_COUNTERS_UNITRACE_H

#include "../lines.h"
#include "loader.h"

enum tr_unitrace_table {
    NO_TABLE,
    METRICS,
    STALLS,
    TIMING,
    PROPERTIES,
    HOST_CALLS,
    /* Newer versions write a section for each kernel: this table, whose one row names the kernel,
     * then its metrics or stalls without a column of names. */
    SECTION_LABEL
};

enum tr_unitrace_role {
    PASSED_OVER,
    SOURCE,
    INSTRUCTION,
    DEPENDENCIES,
    COUNTER,
    WINDOW,
    LAUNCH_ID,
    DOUBT,
    CALLS,
    CALL_TIME,
    ADDRESS,
    ACTIVE,
    FIRST_STALL
};

struct tr_unitrace_column {
    unsigned role;
    struct tr_pending_value counter;
};

struct tr_unitrace_reader {
    struct tr_counter_loader *loader;
    struct tr_line_reader lines;
    enum tr_unitrace_table table;
    bool has_kernel_column, is_sampled, has_instance_ids;
    bool awaits_section_header, is_in_section;
    uint32_t section_kernel; /* TR_NONE if the section is of idle time, or its label was lost */
    TR_VEC(struct tr_unitrace_column) columns;
    TR_VEC(struct tr_str) cells;
    struct tr_buf name;
    struct tr_pool launches;
    uint64_t part; /* of the file; a launch does not go on in the next */
    uint64_t doubtful_rows;
};

/* Whether the line would start a table, but for its first column. */
bool tr_is_rearranged_header(struct tr_str line);
bool tr_is_unitrace_header(struct tr_str line);
/* Starts the table whose header the line is. False if it is none. */
bool tr_read_unitrace_header(struct tr_unitrace_reader *reader, struct tr_str line);

/* Hexadecimal. False unless an instruction can start there. */
bool tr_read_code_address(struct tr_str cell, uint64_t *address);
/* Keeps what the reader's cells say of the sampled instruction, if they say anything. */
void tr_describe_sampled_instruction(struct tr_unitrace_reader *reader,
                                     struct tr_ip_samples *samples);

#endif
