/* Takes the place of sqlite/ in a build without that library. */
#include "tracer/query/query.h"

static bool refuse(struct tr_error *error) {
    return tr_fail(error, TR_UNSUPPORTED,
                   "this build of tracer lacks SQLite, which query needs (libsqlite3-dev)");
}

/* NOLINTBEGIN(readability-non-const-parameter): the signatures are the header's */
bool tr_check_query(const char *sql, unsigned *needs, struct tr_error *error) {
    (void)sql, (void)needs;
    return refuse(error);
}

bool tr_run_query(struct tr_study *study, const char *sql, struct tr_query_result *result,
                  struct tr_error *error) {
    (void)study, (void)sql, (void)result;
    return refuse(error);
}

bool tr_save_database(struct tr_study *study, const char *path, struct tr_error *error) {
    (void)study, (void)path;
    return refuse(error);
}

bool tr_query_database(const char *path, const char *sql, struct tr_query_result *result,
                       bool *is_partial, struct tr_error *error) {
    (void)path, (void)sql, (void)result, (void)is_partial;
    return refuse(error);
}
/* NOLINTEND(readability-non-const-parameter) */
