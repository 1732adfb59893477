/* SQLite sees one immutable file through this. So it takes no lock, looks for no journal, writes
 * nothing, and reads a pipe's nameless copy like any file. */
#include "database.h"

#include <stdio.h>

struct open_file {
    sqlite3_file base;
    struct tr_database *database;
};

static struct tr_database *database_of(sqlite3_file *file) {
    return ((struct open_file *)file)->database;
}

/* A page that a cut file lacks is an error, since zeros in its place would pass for data. */
static int read_bytes(sqlite3_file *file, void *to, int size, sqlite3_int64 offset) {
    struct tr_str bytes = tr_seekable_read(database_of(file)->file, (uint64_t)offset, (size_t)size);
    if (bytes.size < (size_t)size)
        return SQLITE_CORRUPT;
    memcpy(to, bytes.data, bytes.size);
    return SQLITE_OK;
}

/* SQLite would refuse all of a file that is shorter than its header says. */
static int get_size(sqlite3_file *file, sqlite3_int64 *size) {
    const struct tr_database *database = database_of(file);
    *size = (sqlite3_int64)TR_MAX(database->file->size, database->stated_size);
    return SQLITE_OK;
}

static int close_file(sqlite3_file *file) {
    (void)file;
    return SQLITE_OK;
}

static int change_lock(sqlite3_file *file, int level) {
    (void)file, (void)level;
    return SQLITE_OK;
}

static int control(sqlite3_file *file, int operation, void *argument) {
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int get_traits(sqlite3_file *file) {
    (void)file;
    return SQLITE_IOCAP_IMMUTABLE;
}

static int open_file(sqlite3_vfs *system, const char *name, sqlite3_file *file, int flags,
                     int *granted) {
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = close_file,
                                               .xRead = read_bytes,
                                               .xFileSize = get_size,
                                               .xLock = change_lock,
                                               .xUnlock = change_lock,
                                               .xFileControl = control,
                                               .xDeviceCharacteristics = get_traits};
    bool is_database = (flags & SQLITE_OPEN_MAIN_DB) != 0;
    (void)name;
    *(struct open_file *)file =
        (struct open_file){{is_database ? &methods : NULL}, system->pAppData};
    if (granted)
        *granted = SQLITE_OPEN_READONLY;
    return is_database ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int find_file(sqlite3_vfs *system, const char *name, int flags, int *exists) {
    (void)system, (void)name, (void)flags;
    *exists = 0;
    return SQLITE_OK;
}

static int get_path(sqlite3_vfs *system, const char *name, int size, char *path) {
    (void)system;
    snprintf(path, (size_t)size, "%s", name);
    return SQLITE_OK;
}

int tr_register_file_system(struct tr_database *database) {
    snprintf(database->file_system_name, sizeof database->file_system_name, "tracer %p",
             (void *)database);
    database->file_system = (sqlite3_vfs){.iVersion = 1,
                                          .szOsFile = sizeof(struct open_file),
                                          .mxPathname = 64,
                                          .zName = database->file_system_name,
                                          .pAppData = database,
                                          .xOpen = open_file,
                                          .xAccess = find_file,
                                          .xFullPathname = get_path};
    return sqlite3_vfs_register(&database->file_system, false);
}
