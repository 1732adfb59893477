#include "request.h"

#include "tracer/import/op_models.h"
#include "tracer/pipeline/roof.h"

#include <sched.h>
#include <unistd.h>

enum {
    MOST_DEFAULT_THREADS = 16
};

static int64_t usable_cpus(void) {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus)
                                                         : sysconf(_SC_NPROCESSORS_ONLN);
}

bool tr_parse_request(const struct tr_command_line *line, struct tr_request *request,
                      struct tr_error *error) {
    const char *const *values = line->values;
    int64_t cpus = usable_cpus();
    unsigned threads = values[TR_OPT_THREADS]
                           ? (unsigned)line->numbers[TR_OPT_THREADS]
                           : (unsigned)TR_MAX(1, TR_MIN(cpus, MOST_DEFAULT_THREADS));
    const struct tr_simd *simd = tr_simd_choose(getenv("TRACER_SIMD"), error);
    *request =
        (struct tr_request){.load = tr_load_defaults(simd, threads),
                            .selection = {.step = values[TR_OPT_STEP],
                                          .annotation = values[TR_OPT_ANNOTATION],
                                          .device = values[TR_OPT_DEVICE],
                                          .stream = values[TR_OPT_STREAM],
                                          .window = values[TR_OPT_WINDOW],
                                          .capture = values[TR_OPT_CAPTURE],
                                          .phase = values[TR_OPT_PHASE],
                                          .steady = values[TR_OPT_STEADY] ? TR_FLAG_GIVEN : NULL,
                                          .step_range = values[TR_OPT_STEP_RANGE],
                                          .gpu = values[TR_OPT_GPU],
                                          .peaks = values[TR_OPT_PEAKS],
                                          .models = values[TR_OPT_MODELS],
                                          .model_config = values[TR_OPT_MODEL_CONFIG],
                                          .comm_patterns = tr_repeated(line, TR_OPT_COMM_PATTERN),
                                          .no_capture = values[TR_OPT_NO_CAPTURE]},
                            .finds_capture = !values[TR_OPT_NO_CAPTURE]};
    request->load.strict = values[TR_OPT_STRICT];
    request->load.step_range = values[TR_OPT_STEP_RANGE];
    request->load.host_logs = line->repeated[TR_OPT_HOST_LOG].items;
    request->load.host_log_count = line->repeated[TR_OPT_HOST_LOG].count;
    if (values[TR_OPT_CAPTURE] && values[TR_OPT_NO_CAPTURE])
        return tr_fail(error, TR_USAGE, "--capture and --no-capture contradict each other");
    return simd && tr_parse_filter(line, &request->filter, error);
}

bool tr_parse_tree_shape(const struct tr_command_line *line, struct tr_tree_shape *shape,
                         struct tr_error *error) {
    enum tr_option_id given = line->values[TR_OPT_DEPTH] ? TR_OPT_DEPTH : TR_OPT_FOLD_LAYERS;
    *shape = (struct tr_tree_shape){(unsigned)line->numbers[TR_OPT_DEPTH],
                                    line->values[TR_OPT_FOLD_LAYERS] != NULL};
    return !line->values[given] || (int)line->numbers[TR_OPT_BY] == TR_BY_MODULE ||
           tr_fail(error, TR_USAGE, "--%s needs --by module", tr_options[given].name);
}

bool tr_parse_roof(const struct tr_command_line *line, struct tr_roof *roof,
                   struct tr_error *error) {
    return tr_read_roof(line->values[TR_OPT_GPU], line->values[TR_OPT_PEAKS], roof, error);
}

bool tr_parse_models(const struct tr_command_line *line, struct tr_op_models *models,
                     struct tr_error *error) {
    const char *config = line->values[TR_OPT_MODEL_CONFIG];
    return tr_read_op_models(line->values[TR_OPT_MODELS], models, error) &&
           (!config || tr_read_model_config(config, &models->config, error));
}

bool tr_parse_triage_options(const struct tr_command_line *line, struct tr_triage_options *options,
                             struct tr_error *error) {
    const double *numbers = line->numbers;
    *options =
        (struct tr_triage_options){.kernel_bound = numbers[TR_OPT_KERNEL_BOUND],
                                   .host_bound = numbers[TR_OPT_HOST_BOUND],
                                   .long_gap = numbers[TR_OPT_LONG_GAP],
                                   .at_roof = numbers[TR_OPT_AT_ROOF],
                                   .threshold = numbers[TR_OPT_THRESHOLD],
                                   .short_kernel = (int64_t)numbers[TR_OPT_SHORT_KERNEL] * 1000};
    if (options->host_bound > options->kernel_bound)
        return tr_fail(error, TR_USAGE, "--host-bound (%g) cannot be above --kernel-bound (%g)",
                       options->host_bound, options->kernel_bound);
    return tr_parse_roof(line, &options->roof, error);
}
