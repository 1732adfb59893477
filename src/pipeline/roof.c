#include "tracer/pipeline/roof.h"

#include "tracer/base/choice.h"
#include "tracer/import/side_file.h"

static bool read_peak(const cJSON *item, struct tr_roof *roof, struct tr_error *error) {
    struct tr_suggestion suggestion = {.typed = tr_str_of(item->string)};
    for (unsigned peak = 0; peak < TR_PEAKS; peak++) {
        tr_suggestion_try(&suggestion, tr_peak_key((enum tr_peak)peak));
        bool is_intel_spelling =
            peak == TR_SHARED_CACHE_BANDWIDTH && strcmp(item->string, "l3_bw_gb_s") == 0;
        if (strcmp(item->string, tr_peak_key((enum tr_peak)peak)) != 0 && !is_intel_spelling)
            continue;
        roof->achievable[peak] = 0;
        roof->peaks[peak] = cJSON_IsNumber(item) ? item->valuedouble : 0;
        return (roof->peaks[peak] >= 1e-6 && roof->peaks[peak] < 1e12) ||
               tr_fail(error, TR_DAMAGED, "\"%s\" must be a positive number", item->string);
    }
    return strcmp(item->string, "name") == 0 ||
           tr_fail(error, TR_DAMAGED, "unknown key \"%s\"; the keys are like \"%s\"", item->string,
                   suggestion.best ? suggestion.best : tr_peak_key(TR_BF16));
}

bool tr_read_roof(const char *gpu, const char *path, struct tr_roof *roof, struct tr_error *error) {
    if (gpu && !tr_roof_named(gpu, roof, error))
        return false;
    if (!path)
        return true;
    cJSON *peaks = tr_read_side_file(path, error);
    if (!peaks)
        return false;
    bool is_object = cJSON_IsObject(peaks), done = true;
    for (const cJSON *item = is_object ? peaks->child : NULL; done && item; item = item->next)
        done = read_peak(item, roof, error);
    cJSON_Delete(peaks);
    roof->name = path;
    roof->origin = "--peaks";
    done = done && ((is_object && roof->peaks[TR_BANDWIDTH] > 0) ||
                    tr_fail(error, TR_DAMAGED, "a peaks file is an object with at least \"%s\"",
                            tr_peak_key(TR_BANDWIDTH)));
    return done || tr_error_name_file(error, path);
}
