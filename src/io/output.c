#include "tracer/io/output.h"

#include "gzip_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DRAIN_FROM = 64 << 10,
    NAME_ATTEMPTS = 100
};

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};

void tr_hold_signals(sigset_t *held) {
    sigset_t blocked;
    sigemptyset(held);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < TR_COUNT(ending_signals); i++) {
        struct sigaction action;
        if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            !sigismember(&blocked, ending_signals[i]))
            sigaddset(held, ending_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, held, NULL);
}

bool tr_is_interrupted(const sigset_t *held) {
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < TR_COUNT(ending_signals); i++) {
        if (sigismember(&pending, ending_signals[i]) && sigismember(held, ending_signals[i]))
            return true;
    }
    return false;
}

static void create_temporary(struct tr_output *output, const char *target) {
    output->target = strdup(target);
    size_t size = output->target ? strlen(output->target) + 64 : 0;
    output->temporary = size ? malloc(size) : NULL;
    if (!output->temporary) {
        errno = ENOMEM;
        return;
    }
    const char *slash = strrchr(output->target, '/');
    int folder_size = slash ? (int)(slash + 1 - output->target) : 0;
    tr_hold_signals(&output->held_signals); /* so that the file can be removed first */
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        snprintf(output->temporary, size, "%.*s.tracer-%ld-%d.tmp", folder_size, output->target,
                 (long)getpid(), attempt);
        output->descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output->descriptor >= 0 || errno != EEXIST)
            break;
    }
}

static bool release(struct tr_output *output, struct tr_error *error) {
    free(output->target);
    free(output->temporary);
    tr_buf_free(&output->text);
    tr_gzip_writer_free(output->gzip);
    pthread_sigmask(SIG_UNBLOCK, &output->held_signals, NULL);
    if (!output->failure || output->failure == EPIPE)
        return true;
    if (output->failure == ENOMEM)
        tr_out_of_memory(error);
    tr_fail(error, TR_IO, "cannot write: %s", strerror(output->failure));
    return tr_error_name_file(error, strcmp(output->path, "-") ? output->path : "standard output");
}

/* The copy shares the caller's offset, so a log that is appended to stays whole. A descriptor that
 * closes on exec is one of tracer's own, which the caller cannot have meant. */
static int copy_descriptor(int descriptor) {
    if (fcntl(descriptor, F_GETFD) == 0)
        return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    errno = EBADF;
    return -1;
}

static void open_destination(struct tr_output *output, const struct tr_destination *destination) {
    struct stat status;
    bool exists = stat(output->path, &status) == 0;
    if (destination->descriptor >= 0) {
        output->descriptor = copy_descriptor(destination->descriptor);
    } else if (exists && (destination->is_open_file || !S_ISREG(status.st_mode))) {
        output->descriptor = open(output->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else if (exists ? access(output->path, W_OK) == 0 : errno == ENOENT) {
        create_temporary(output, destination->path);
        if (exists && output->descriptor >= 0)
            fchmod(output->descriptor, status.st_mode & 0777);
    }
}

bool tr_output_open(struct tr_output *output, const char *path, struct tr_error *error) {
    struct tr_destination destination;
    *output = (struct tr_output){.path = path, .descriptor = -1};
    sigemptyset(&output->held_signals);
    if (tr_find_destination(path, &destination))
        open_destination(output, &destination);
    if (output->descriptor >= 0)
        return true;
    output->failure = errno;
    release(output, error);
    return false;
}

void tr_output_compress(struct tr_output *output, unsigned threads) {
    output->gzip = tr_gzip_writer_new(threads);
    if (!output->gzip)
        output->failure = ENOMEM;
}

static void write_all(struct tr_output *output, struct tr_str text) {
    while (text.size && !output->failure) {
        ssize_t written = write(output->descriptor, text.data, text.size);
        if (written >= 0)
            text = tr_str_after(text, (size_t)written);
        else if (errno == EAGAIN) /* the caller's pipe is full, and set not to wait */
            poll(&(struct pollfd){.fd = output->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            output->failure = errno;
    }
}

static void flush(struct tr_output *output, bool is_last) {
    struct tr_str bytes = tr_buf_text(&output->text);
    if (!output->failure && (output->text.failed ||
                             (output->gzip && !tr_gzip_pack(output->gzip, bytes, is_last, &bytes))))
        output->failure = ENOMEM;
    write_all(output, bytes);
    if (!output->failure && tr_is_interrupted(&output->held_signals))
        output->failure = EINTR;
    output->text.count = 0;
}

void tr_output_drain(struct tr_output *output) {
    if (output->text.count >= (output->gzip ? (size_t)TR_GZIP_BATCH : (size_t)DRAIN_FROM))
        flush(output, false);
}

bool tr_output_close(struct tr_output *output, struct tr_error *error) {
    flush(output, true);
    if (close(output->descriptor) != 0 && !output->failure)
        output->failure = errno;
    if (output->temporary) {
        if (!output->failure && rename(output->temporary, output->target) != 0)
            output->failure = errno;
        if (output->failure)
            unlink(output->temporary);
    }
    return release(output, error);
}

bool tr_write_file(const char *path, struct tr_str text, struct tr_error *error) {
    struct tr_output output;
    if (!tr_output_open(&output, path, error))
        return false;
    tr_buf_append(&output.text, text);
    return tr_output_close(&output, error);
}

/* Returns an errno. A dangling link gets the folder that it points at. */
static int make_one_folder(const char *path) {
    struct tr_destination destination;
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    bool made = errno == ENOENT && tr_find_destination(path, &destination) &&
                mkdir(destination.path, 0777) == 0;
    return made || errno == EEXIST ? 0 : errno;
}

bool tr_make_folder(const char *path, struct tr_error *error) {
    char part[PATH_MAX + 2];
    size_t size = strlen(path);
    for (size_t end = 0; end <= size; end++) {
        if (end < size && (!end || path[end] != '/'))
            continue;
        /* "./" keeps "-" from meaning standard output. */
        snprintf(part, sizeof part, "%s%.*s", path[0] == '-' ? "./" : "", (int)end, path);
        int cause = make_one_folder(part);
        if (cause)
            return tr_fail(error, TR_IO, "%.*s: cannot make this folder: %s", (int)end, path,
                           cause == ENOTDIR ? "a file has its name" : strerror(cause));
    }
    return true;
}
