/* A kernel's name as different tools spell it. */
#ifndef TRACER_MODEL_KERNEL_NAME_H
#define TRACER_MODEL_KERNEL_NAME_H

#include "tracer/base/buf.h"

/* Numbers are 0 where they are not known. */
struct tr_launch_shape {
    int64_t width;              /* work-items in one hardware thread */
    int64_t groups, group_size; /* work-groups, and the work-items of each */
};

/* unitrace's "name[SIMD16 {56; 1; 1} {64; 8; 1}]" or "zeCommandListAppendMemoryCopy(M2D)[128]". */
struct tr_suffixed_name {
    struct tr_str name, suffix; /* the second without its brackets */
    struct tr_launch_shape shape;
    int64_t bytes;
    bool is_command; /* of the driver, and so no kernel */
};

struct tr_suffixed_name tr_split_suffix(struct tr_str text);
/* Multiplies all the numbers in a text such as "(128, 1, 1)"; 0 if there is none or it overflows.
 */
int64_t tr_product_of_numbers(struct tr_str text);
/* Without the ".kd" that AMD's tools leave on a name, from the kernel's descriptor. */
struct tr_str tr_without_descriptor(struct tr_str name);
/* Overwrites `to` with the name as C++ has it. */
struct tr_str tr_demangled(struct tr_buf *to, struct tr_str name);
/* For a mangled name that the demangler cannot read whole: appends the function alone, as
 * "ck::kernel<…>". False if even that cannot be read. */
bool tr_append_mangled_function(struct tr_buf *to, struct tr_str name);
/* Overwrites `to` with what all spellings of a name share: demangled, and without spaces. */
struct tr_str tr_kernel_key(struct tr_buf *to, struct tr_str name);
/* The function's own name, without its type, namespaces, template or parameters. */
struct tr_str tr_function_name(struct tr_str name);

#endif
