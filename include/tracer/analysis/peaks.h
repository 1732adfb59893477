/* What a device can do at best: dense datasheet figures, and the best measured ones. */
#ifndef TRACER_ANALYSIS_PEAKS_H
#define TRACER_ANALYSIS_PEAKS_H

#include "tracer/analysis/study.h"
#include "tracer/base/error.h"

/* In TFLOP/s, but for the bandwidth in GB/s. */
enum tr_peak {
    TR_FP64_VECTOR,
    TR_FP64_MATRIX,
    TR_FP32_VECTOR,
    TR_FP32_MATRIX,
    TR_TF32,
    TR_FP16,
    TR_BF16,
    TR_FP8,
    TR_INT8,
    TR_FP4,
    TR_BANDWIDTH,
    TR_SHARED_CACHE_BANDWIDTH, /* these two only from a peaks file */
    TR_L1_BANDWIDTH,
    TR_PEAKS
};

/* A zeroed roof is unknown, and so is a peak of 0. */
struct tr_roof {
    const char *name;
    const char *origin; /* how it was chosen */
    bool second_hand;
    double peaks[TR_PEAKS];
    int partitions; /* the peaks are those of one of so many parts of the device */
    int units;      /* its SMs or CUs; 0 if they are not known */
    double cache_megabytes;
    const char *achieved_by;     /* who published the achievable peaks */
    double achievable[TR_PEAKS]; /* the best rates that were measured, or 0 */
};

/* Its key in a peaks file, such as "bf16_tflops". */
const char *tr_peak_key(enum tr_peak peak);
/* By a built-in device's name, or a part that only one has. */
bool tr_roof_named(const char *typed, struct tr_roof *roof, struct tr_error *error);
/* Unless `roof` is known already: by a device's name as its driver gives it. */
void tr_roof_of_device(struct tr_str name, struct tr_roof *roof);
/* Unless `roof` is known already: from the properties of the devices that ran work, if they all
 * are one built-in device. */
void tr_detect_roof(const struct tr_study *study, struct tr_roof *roof);

#endif
