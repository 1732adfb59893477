/* Fails each allocation of a command in turn. It must then give its whole result or a clean
 * failure, and LeakSanitizer checks that nothing is left behind. */
#include "support/samples.h"
#include "support/unit.h"
#include "tracer/cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The linker's wrappers can be given no context. */
static atomic_long calls_before_failure = -1;

static bool fails_now(void) {
    bool fails = atomic_fetch_sub(&calls_before_failure, 1) == 0;
    errno = fails ? ENOMEM : errno;
    return fails;
}

#define WRAP(type, name, failure, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return fails_now() ? (failure) : __real_##name arguments;                                  \
    }
WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *block, size_t size), (block, size))
WRAP(int, pthread_create, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     (thread, attributes, run, argument))

static void read_file(const char *path, struct tr_buf *to) {
    FILE *file = fopen(path, "rb");
    to->count = 0;
    for (int byte; file && (byte = getc(file)) != EOF;)
        tr_buf_putc(to, (char)byte);
    tr_buf_pad(to, 1);
    if (file)
        fclose(file);
}

/* `words` ends with NULL. */
static void assert_survives(const char *const *words, int expected_code) {
    char folder[] = "/tmp/tracer-test-XXXXXX", output[64], messages[64];
    assert_non_null(mkdtemp(folder));
    snprintf(output, sizeof output, "%s/out", folder);
    snprintf(messages, sizeof messages, "%s/messages", folder);
    char *argv[32] = {"tracer"};
    int argc = 1, own_stderr = dup(STDERR_FILENO), own_stdout = dup(STDOUT_FILENO),
        nowhere = open("/dev/null", O_WRONLY);
    while (*words)
        argv[argc++] = (char *)*words++;
    argv[argc++] = "-o";
    argv[argc++] = output;
    struct tr_buf expected = {0}, got = {0}, said = {0};
    for (long failing = -1, left = -1; left < 0; failing++) {
        int log = open(messages, O_WRONLY | O_CREAT | O_TRUNC, 0600);
        dup2(log, STDERR_FILENO);
        dup2(nowhere, STDOUT_FILENO);
        calls_before_failure = failing;
        int code = tr_cli_run(argc, argv);
        left = atomic_exchange(&calls_before_failure, -1);
        dup2(own_stderr, STDERR_FILENO);
        dup2(own_stdout, STDOUT_FILENO);
        close(log);
        read_file(output, failing < 0 ? &expected : &got);
        read_file(messages, &said);
        if (code == 1 && failing >= 0) {
            assert_non_null(strstr(said.items, "memory"));
            assert_true(!got.count || strcmp(got.items, expected.items) == 0);
        } else {
            assert_int_equal(code, expected_code);
            assert_string_equal(failing < 0 ? expected.items : got.items, expected.items);
        }
        unlink(output);
    }
    unlink(messages);
    assert_int_equal(rmdir(folder), 0); /* so no temporary file is left */
    close(own_stderr);
    close(own_stdout);
    close(nowhere);
    tr_buf_free(&expected);
    tr_buf_free(&got);
    tr_buf_free(&said);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define EXAMPLE "examples/moe_model.json.gz"

TEST(analyze_survives) {
    assert_survives(WORDS("analyze", EXAMPLE, "--threads", "2", "--op", "mm"), 0);
    assert_survives(WORDS("analyze", EXAMPLE, "--threads", "1", "--format", "json"), 0);
}

#define CAPTURE "examples/moe_model_capture.json.gz"

TEST(context_survives) {
    assert_survives(WORDS("analyze", EXAMPLE, "--capture", EXAMPLE, "--stacks", "--by",
                          "annotation", "--annotation", "execute"),
                    0);
    assert_survives(WORDS("ticket", EXAMPLE, "--capture", CAPTURE, "--op", "fused_moe", "--repro",
                          "/dev/null", "--moe-csv", "/dev/zero"),
                    0);
}

TEST(triage_survives) {
    assert_survives(WORDS("triage", EXAMPLE, "--threads", "1", "--format", "json"), 0);
    assert_survives(WORDS("triage", EXAMPLE, "--threads", "1", "--op", "aten::mm"), 0);
}

TEST(host_survives) {
    assert_survives(WORDS("host", EXAMPLE, "--threads", "1", "--stacks"), 0);
    assert_survives(WORDS("host", EXAMPLE, "--threads", "1", "--op", "aten::mm", "--annotation",
                          "execute", "--device", "0", "--format", "json"),
                    0);
}

#define LEAK "examples/memory/leak.json.gz"

TEST(memory_survives) {
    assert_survives(WORDS("memory", LEAK, "--threads", "1", "--by", "phase"), 0);
    assert_survives(WORDS("diff", LEAK, LEAK, "--threads", "1", "--metric", "memory"), 0);
}

TEST(flames_survive) {
    assert_survives(WORDS("analyze", EXAMPLE, "--threads", "1", "--stacks", "--by", "module",
                          "--format", "folded"),
                    0);
    assert_survives(WORDS("host", EXAMPLE, "--threads", "1", "--format", "folded"), 0);
}

TEST(queries_survive) {
#ifndef TRACER_HAS_SQLITE
    skip();
#endif
    assert_survives(WORDS("query", EXAMPLE, "--threads", "1", "--sql",
                          ("SELECT w.phase, sum(o.gpu_ns) FROM ops o CROSS JOIN work w "
                           "ON w.op_id = o.id GROUP BY 1")),
                    0);
}

TEST(pages_survive) {
    assert_survives(WORDS("triage", EXAMPLE, "--threads", "1", "--format", "html"), 0);
}

/* `path` is a template for mkstemp. */
static void save_text(char *path, const char *text) {
    int file = mkstemp(path);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
}

static void assert_text_survives(const char *text, const char *command, int code) {
    char path[] = "/tmp/tracer-test-XXXXXX";
    save_text(path, text);
    assert_survives(WORDS(command, path, "--format", "markdown"), code);
    unlink(path);
}

TEST(rocprof_survives) {
    assert_text_survives("Kernel_Name,Start_Timestamp,End_Timestamp\nk,1,2\nk,3\n", "analyze", 4);
    assert_text_survives(
        "{\"rocprofiler-sdk-tool\":[{\"agents\":[{\"type\":2}],\"kernel_symbols\":[{\"kernel_"
        "name\":\"\xff\"}],"
        "\"strings\":{\"marker_api\":[{\"key\":1,\"value\":\"m\"}]},\"buffer_records\":{"
        "\"marker_api\":[{\"start_timestamp\":1,\"end_timestamp\":9,\"correlation_id\":{"
        "\"internal\":1}}],"
        "\"kernel_dispatch\":[{\"start_timestamp\":2,\"end_timestamp\":3}]}}]}",
        "analyze", 0);
}

TEST(dialects_survive) {
    const char *jax =
        "[{\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":\"/device:GPU:0\"}},"
        "{\"ph\":\"M\",\"name\":\"thread_name\",\"args\":{\"name\":\"Stream #1\"}},"
        "{\"ph\":\"X\",\"name\":\"k\",\"ts\":1,\"dur\":2,\"args\":{\"hlo_op\":\"dot\"}}]";
    const char *unitrace =
        "[{\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":\"DEVICE[Arc]\"}},"
        "{\"ph\":\"X\",\"name\":\"zeInit\",\"ts\":1,\"dur\":2,\"cat\":\"cpu_op\"},"
        "{\"ph\":\"s\",\"cat\":\"Flow_H2D_1_0\",\"id\":1,\"ts\":1},"
        "{\"ph\":\"X\",\"name\":\"k\",\"ts\":1,\"dur\":2,\"cat\":\"gpu_op\",\"args\":{\"id\":1}}]";
    const char *npu = "[{\"ph\":\"X\",\"name\":\"a::mm\",\"ts\":1,\"dur\":2,\"cat\":\"cpu_op\","
                      "\"args\":{\"Input Dims\":\"2,3;4\",\"Input type\":\"int;int\"}},"
                      "{\"ph\":\"X\",\"name\":\"mm\",\"ts\":1,\"dur\":2,\"cat\":\"cpu_op\"},"
                      "{\"ph\":\"s\",\"cat\":\"async_npu\",\"id\":1,\"ts\":1},"
                      "{\"ph\":\"s\",\"cat\":\"HostToDevice\",\"id\":1,\"ts\":2},"
                      "{\"ph\":\"X\",\"name\":\"k\",\"ts\":1,\"dur\":2,\"pid\":1025,\"args\":{"
                      "\"Task Type\":\"AI_CORE\"}},"
                      "{\"ph\":\"X\",\"name\":\"hcom_send__1_0\",\"ts\":1,\"dur\":2,\"pid\":1057,"
                      "\"args\":{\"alg_type\":\"RING\"}},"
                      "{\"ph\":\"f\",\"cat\":\"async_npu\",\"id\":1,\"ts\":1,\"pid\":1025},"
                      "{\"ph\":\"f\",\"cat\":\"HostToDevice\",\"id\":1,\"ts\":1,\"pid\":1025}]";
    const char *rocm =
        "[{\"ph\":\"X\",\"name\":\"mm\",\"ts\":1,\"dur\":2,\"cat\":\"cpu_op\"},"
        "{\"ph\":\"X\",\"name\":\"hipExtModuleLaunchKernel\",\"ts\":1,\"dur\":2,\"cat\":\"cuda_"
        "runtime\",\"args\":{\"correlation\":1,\"grid\":[8,1,1],\"block\":[4,1,1]}},"
        "{\"ph\":\"X\",\"name\":\"k\",\"ts\":1,\"dur\":2,\"cat\":\"kernel\",\"args\":{"
        "\"correlation\":1}},"
        "{\"ph\":\"X\",\"name\":\"Marker\",\"ts\":1,\"dur\":2,\"cat\":\"kernel\"}]";
    const char *unknown = "[{\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":\"GPU\"}},"
                          "{\"ph\":\"X\",\"name\":\"k\",\"ts\":1,\"dur\":2}]";
    const char *timeline = "Thread 1 Device 0x1 : k[SIMD16 {4; 1; 1} {8; 1; 1}] [ns] 1 (append) "
                           "2 (submit) 3 (start) 4 (end)\n";
    assert_text_survives(jax, "analyze", 0);
    assert_text_survives(unitrace, "analyze", 0);
    assert_text_survives(npu, "triage", 0);
    assert_text_survives(rocm, "triage", 0);
    assert_text_survives(unknown, "analyze", 0);
    assert_text_survives(timeline, "triage", 0);
}

TEST(diff_survives) {
    char path[] = "/tmp/tracer-test-XXXXXX";
    close(mkstemp(path));
    char *save[] = {"tracer", "analyze", EXAMPLE, "--format", "json", "-o", path};
    assert_int_equal(tr_cli_run(TR_COUNT(save), save), 0);
    assert_survives(WORDS("diff", path, EXAMPLE, "--threads", "1", "--per-step"), 0);
    save[1] = "triage";
    assert_int_equal(tr_cli_run(TR_COUNT(save), save), 0);
    assert_survives(WORDS("diff", path, path, "--threads", "1", "--metric=step", "--fail-over=5"),
                    0);
    unlink(path);
}

static const char two_collectives[] =
    "[{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"ncclKernel_AllReduce\",\"ts\":1,\"dur\":5},"
    "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"ncclKernel_AllReduce\",\"ts\":4,\"dur\":9}]";
static const char one_task[] =
    "{\"chip_swimlane_level\":2,\"metadata\":{\"clock_freq_hz\":50000000},"
    "\"aicore_tasks\":[[0,1,1,2000,3000,50]],\"aicpu_tasks\":[[0,1,1900,3400]]}";

static void assert_two_ranks_survive(const char *text, const char *command) {
    char first[] = "0=/tmp/tracer-test-XXXXXX", second[] = "1=/tmp/tracer-test-XXXXXX";
    save_text(first + 2, text);
    save_text(second + 2, text);
    assert_survives(
        WORDS(command, "--rank", first, "--rank", second, "--threads", "1", "--json", "/dev/null"),
        0);
    unlink(first + 2);
    unlink(second + 2);
}

TEST(ranks_survive) {
    assert_two_ranks_survive(two_collectives, "ranks");
    assert_two_ranks_survive(two_collectives, "merge");
    assert_two_ranks_survive(one_task, "merge");
    assert_survives(WORDS("analyze", EXAMPLE, CAPTURE, "--threads", "1"), 0);
    assert_survives(
        WORDS("merge", EXAMPLE, "--critical-path", "--threads", "1", "--json", "/dev/null"), 0);
}

TEST(processes_survive) {
    const char *tagged = "{\"ph\":\"X\",\"cat\":\"runtime\",\"pid\":\"[TP0] "
                         "1\",\"ts\":1,\"dur\":1,\"args\":{\"correlation\":1}}\n"
                         "{\"ph\":\"X\",\"cat\":\"kernel\",\"pid\":\"[TP0] "
                         "0\",\"ts\":1,\"dur\":1,\"args\":{\"correlation\":1}}\n"
                         "{\"ph\":\"X\",\"cat\":\"kernel\",\"pid\":\"[TP1] "
                         "0\",\"ts\":1,\"dur\":1,\"args\":{\"correlation\":1}}\n";
    const char *untagged = "{\"ph\":\"X\",\"cat\":\"runtime\",\"pid\":8,\"ts\":1,\"dur\":1,"
                           "\"args\":{\"correlation\":1}}\n"
                           "{\"ph\":\"X\",\"cat\":\"runtime\",\"pid\":9,\"ts\":1,\"dur\":1,"
                           "\"args\":{\"correlation\":1}}\n"
                           "{\"ph\":\"X\",\"cat\":\"runtime\",\"pid\":9,\"ts\":2,\"dur\":1,"
                           "\"args\":{\"correlation\":2}}\n"
                           "{\"ph\":\"X\",\"cat\":\"kernel\",\"pid\":0,\"ts\":1,\"dur\":1,\"args\":"
                           "{\"correlation\":1}}\n"
                           "{\"ph\":\"X\",\"cat\":\"kernel\",\"pid\":1,\"ts\":2,\"dur\":1,\"args\":"
                           "{\"correlation\":2}}\n";
    assert_text_survives(tagged, "triage", 0);
    assert_text_survives(untagged, "triage", 0);
}

TEST(joined_ranks_and_their_merge_survive) {
    char folder[] = "/tmp/tracer-test-XXXXXX", first[64], second[64], merged[64];
    assert_non_null(mkdtemp(folder));
    snprintf(first, sizeof first, "%s/XXXXXX", folder);
    snprintf(second, sizeof second, "%s/XXXXXX", folder);
    snprintf(merged, sizeof merged, "%s/merged.json", folder);
    save_text(first, one_task);
    save_text(second, one_task);
    assert_survives(WORDS("triage", folder, "--threads", "1", "--window", "0us:9us"), 0);
    char *merge[] = {"tracer", "merge", folder, "-o", merged};
    assert_int_equal(tr_cli_run(TR_COUNT(merge), merge), 0);
    assert_survives(WORDS("analyze", merged, "--threads", "1"), 0);
    unlink(first);
    unlink(second);
    unlink(merged);
    rmdir(folder);
}

#define COUNTERS(name) ("examples/counters/" name)

TEST(counters_survive) {
    assert_survives(WORDS("counters", COUNTERS("basic.txt"), COUNTERS("stalls.txt"), "--asm",
                          COUNTERS("gather_simd32.asm"), "--annotate", "--kernel", "gather",
                          "--trace", COUNTERS("trace.json"), "--baseline",
                          COUNTERS("basic_after.txt")),
                    0);
    assert_text_survives("ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,k,Duration,us,1\n",
                         "counters", 0);
    assert_text_survives(
        "Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value\n1,k,FETCH_SIZE,1\nk\n", "counters", 4);
}

TEST(aie_survives) {
    assert_survives(WORDS("aie", "examples/aie/trace.txt", "--mlir", "examples/aie/design.mlir",
                          "--frames", "--json", "/dev/null", "--table", "units"),
                    0);
}

TEST(native_formats_survive) {
    static const char *const names[] = {
#ifdef TRACER_HAS_SQLITE
        "ranks",    "rocpd",       "rpd",
#endif
        "tpu",      "program",     "pftrace", "pftrace_json",  "rocprof_v1",
        "rpd_json", "onnxruntime", "proton",  "legacy_pytorch"};
    for (size_t i = 0; i < TR_COUNT(names); i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s%s", SAMPLES, names[i]);
        assert_survives(WORDS("triage", path, "--threads", "1", "--stacks"), 0);
        if (!i)
            assert_survives(WORDS("merge", path, "--threads", "1", "--json", "/dev/null"), 0);
    }
    const char *marked = SAMPLES "pftrace";
    assert_survives(WORDS("analyze", marked, "--step-range", "layer"), 0);
}

TEST(repairs_survive) {
    assert_text_survives(damaged_trace, "analyze", 4);
}

RUN_TESTS(cmocka_unit_test(analyze_survives), cmocka_unit_test(context_survives),
          cmocka_unit_test(triage_survives), cmocka_unit_test(diff_survives),
          cmocka_unit_test(repairs_survive), cmocka_unit_test(pages_survive),
          cmocka_unit_test(rocprof_survives), cmocka_unit_test(dialects_survive),
          cmocka_unit_test(ranks_survive), cmocka_unit_test(processes_survive),
          cmocka_unit_test(joined_ranks_and_their_merge_survive), cmocka_unit_test(aie_survives),
          cmocka_unit_test(counters_survive), cmocka_unit_test(host_survives),
          cmocka_unit_test(native_formats_survive), cmocka_unit_test(memory_survives),
          cmocka_unit_test(flames_survive), cmocka_unit_test(queries_survive))
