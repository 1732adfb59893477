#include "tracer/analysis/host_names.h"

#include "tracer/analysis/steps.h"

struct rule {
    const char *part; /* NULL ends a list, and gives the kind of all other names */
    int kind;
};

static int kind_by(const struct rule *rule, struct tr_str name) {
    while (rule->part && !tr_str_find(name, rule->part))
        rule++;
    return rule->kind;
}

enum tr_range_kind tr_range_kind_of(struct tr_str name) {
    static const struct rule rules[] = {
        {"enumerate(DataLoader)", TR_LOADER_RANGE},   {"enumerate(DataPipe)", TR_LOADER_RANGE},
        {"Optimizer.step#", TR_OPTIMIZER_RANGE},      {"Optimizer.zero_grad#", TR_OPTIMIZER_RANGE},
        {"(dynamo_timed)", TR_COMPILER_RANGE},        {"XlaCompile", TR_COMPILER_RANGE},
        {"Torch-Compiled Region", TR_COMPILED_RANGE}, {"CompiledFunction", TR_COMPILED_RANGE},
        {"Call CompiledFxGraph", TR_COMPILED_RANGE},  {NULL, TR_USER_RANGE},
    };
    if (tr_str_starts_with(name, "aten::")) /* most names */
        return TR_USER_RANGE;
    return tr_marks_step(name) ? TR_STEP_RANGE : (enum tr_range_kind)kind_by(rules, name);
}

enum tr_call_effect tr_call_effect_of(struct tr_str name) {
    static const struct rule rules[] = {
        {"GraphInstantiate", TR_BUILDS_GRAPH},
        {"Graph", TR_NO_EFFECT},
        {"ModuleLoad", TR_LOADS_CODE},
        {"LibraryLoad", TR_LOADS_CODE},
        {"zeModuleCreate", TR_LOADS_CODE},
        {"Host", TR_NO_EFFECT},
        {"FreeAsync", TR_ALLOCATES},
        {"Free", TR_FREES},
        {"Malloc", TR_ALLOCATES},
        {"MemAlloc", TR_ALLOCATES},
        {"MemCreate", TR_ALLOCATES},
        {"MemRelease", TR_ALLOCATES},
        {"MemMap", TR_ALLOCATES},
        {"MemUnmap", TR_ALLOCATES},
        {"MemSetAccess", TR_ALLOCATES},
        {"USMDeviceAlloc", TR_ALLOCATES},
        {NULL, TR_NO_EFFECT},
    };
    return (enum tr_call_effect)kind_by(rules, name);
}

enum tr_overhead_kind tr_overhead_kind_of(struct tr_str name) {
    static const struct rule rules[] = {
        {"Loading", TR_CODE_LOADING},
        {"Compiler", TR_CODE_LOADING},
        {"Command Buffer Full", TR_QUEUE_IS_FULL},
        {NULL, TR_PROFILER_PAUSE},
    };
    return (enum tr_overhead_kind)kind_by(rules, name);
}
