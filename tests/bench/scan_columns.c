/* The floor for reading a SQLite file: steps through each query's rows, and fetches each as a
 * number. */
#include <sqlite3.h>
#include <stdio.h>

int main(int argc, char **argv) {
    sqlite3 *database = NULL;
    unsigned long long sum = 0;
    int result = argc < 2 ? SQLITE_MISUSE
                          : sqlite3_open_v2(argv[1], &database,
                                            SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
    for (int i = 2; result == SQLITE_OK && i < argc; i++) {
        sqlite3_stmt *query = NULL;
        result = sqlite3_prepare_v2(database, argv[i], -1, &query, NULL);
        for (int count = sqlite3_column_count(query); query && sqlite3_step(query) == SQLITE_ROW;) {
            for (int column = 0; column < count; column++)
                sum += (unsigned long long)sqlite3_column_int64(query, column);
        }
        result = result == SQLITE_OK ? sqlite3_finalize(query) : result;
    }
    printf("%llu\n", sum);
    sqlite3_close(database);
    return result != SQLITE_OK;
}
