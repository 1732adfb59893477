#include "tracer/base/tree.h"

#include <errno.h>
#include <pthread.h>

cJSON *tr_parse_tree(struct tr_str text, const char **end) {
    /* Guards cJSON's own global error, which every parse writes. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    errno = 0;
    cJSON *tree = cJSON_ParseWithLengthOpts(text.data, text.size, end, end != NULL);
    int cause = errno;
    pthread_mutex_unlock(&lock);
    errno = cause;
    return tree;
}

cJSON *tr_try_tree(struct tr_str text, bool *failed) {
    cJSON *tree = tr_parse_tree(text, NULL);
    *failed |= !tree && errno == ENOMEM;
    return tree;
}
