/* Whole commands end with an exit code on any files. A form feed divides the input into two. */
#include "files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct tr_str rest = {(const char *)data, size}, text = tr_str_take(&rest, '\f');
    struct file first = file_of(text, "0="), second = file_of(rest.size ? rest : text, "1=");
    RUN(size % 2 ? "ranks" : "merge", "--rank", first.path, "--rank", second.path, "--threads", "1",
        "--anchor", size % 3 ? "gemm" : "task");
    const char *filter = size % 2 ? "--annotation=e" : "--device=0";
    RUN("host", first.path + strlen("0="), "--stacks", "--threads", "1",
        (char *)(size % 3 ? "--threshold=2" : filter));
    RUN("memory", first.path + strlen("0="), "--threads", "1", "--by", size % 2 ? "line" : "phase");
    RUN(size % 2 ? "host" : "analyze", first.path + strlen("0="), "--stacks", "--threads", "1",
        "--format", "folded");
    close(first.descriptor);
    close(second.descriptor);
    return 0;
}
