#include "tracer/cli/cli.h"

#include <malloc.h>
#include <signal.h>

int main(int argc, char **argv) {
    /* A closed pipe and a file size limit then show as errors of the write that met them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* If the caller ignored it, no child could be waited for. */
    signal(SIGCHLD, SIG_DFL);
    /* Small blocks are kept for reuse, since fresh pages are slow to get. Large ones go back. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
    return tr_cli_run(argc, argv);
}
