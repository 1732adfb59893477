#include "rocm_commands.h"

#include <inttypes.h>

bool tr_rocm_command_works(struct tr_str command, enum tr_work_kind *kind) {
    if (tr_str_is(command, "KernelExecution")) /* most are */
        return true;
    *kind = tr_str_is_among(command, TR_ROCM_COPIES)  ? TR_MEMCPY
            : tr_str_is_among(command, TR_ROCM_FILLS) ? TR_MEMSET
                                                      : *kind;
    return !tr_str_is_among(command, TR_ROCM_MARKERS);
}

bool tr_warn_of_rocm_markers(struct tr_trace *trace, uint64_t count) {
    return tr_warn(&trace->warnings, "not_work", count, "%" PRIu64 " %s not counted as work", count,
                   count == 1 ? "marker or wait on the device is"
                              : "markers or waits on the device are");
}
