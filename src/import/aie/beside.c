/* The design that lies beside a capture. */
#include "tracer/import/aie.h"

#include <dirent.h>

/* The capture's namesake, then the compiler's lowered module, then one that is named for tracing.
 */
static int preference(struct tr_str name, struct tr_str capture) {
    struct tr_str rest = name;
    return tr_str_equal(tr_str_take(&rest, '.'), tr_str_take(&capture, '.')) ? 4
           : tr_str_find(name, "input_with_addresses")                       ? 3
           : tr_str_find(name, "trace")                                      ? 2
                                                                             : 1;
}

bool tr_find_design_beside(const char *capture, struct tr_buf *to) {
    struct tr_str folder = tr_folder_of(capture);
    folder = folder.size ? folder : TR_STR("./");
    tr_buf_append(to, folder);
    tr_buf_pad(to, 1);
    DIR *listing = to->failed ? NULL : opendir(to->items);
    int best = 0;
    for (const struct dirent *entry; listing && !to->failed && (entry = readdir(listing));) {
        struct tr_str name = tr_str_of(entry->d_name);
        int rank = *name.data != '.' && tr_str_ends_with(name, ".mlir")
                       ? preference(name, tr_base_name(capture))
                       : 0;
        if (rank > best ||
            (rank && rank == best && strcmp(name.data, to->items + folder.size) < 0)) {
            best = rank;
            to->count = folder.size;
            tr_buf_append(to, name);
            tr_buf_pad(to, 1);
        }
    }
    if (listing)
        closedir(listing);
    return best && !to->failed;
}
