/* The commands of ROCm's runtime, by the names that roctracer gives them. */
#ifndef TRACER_IMPORT_ROCM_COMMANDS_H
#define TRACER_IMPORT_ROCM_COMMANDS_H

#include "tracer/model/trace.h"

#define TR_ROCM_MARKERS "Marker InternalMarker Barrier StreamWait StreamWrite"
#define TR_ROCM_COPIES                                                                             \
    "CopyHostToDevice CopyDeviceToHost CopyDeviceToDevice CopyHostToHost CopyHostToDevice2D "      \
    "CopyDeviceToHost2D CopyDeviceToDevice2D CopyImage CopyImageToBuffer CopyBufferToImage"
#define TR_ROCM_FILLS "FillBuffer FillImage"
/* These calls give their grid in work-items, and the others in blocks. */
#define TR_ITEM_LAUNCHES "hipExtModuleLaunchKernel hipHccModuleLaunchKernel"

/* False for a marker or a wait. Changes `*kind` for a copy or a fill. */
bool tr_rocm_command_works(struct tr_str command, enum tr_work_kind *kind);
/* False when memory ran out. */
bool tr_warn_of_rocm_markers(struct tr_trace *trace, uint64_t count);

#endif
