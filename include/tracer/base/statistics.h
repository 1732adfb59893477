/* The little statistics that tells a difference from noise. */
#ifndef TRACER_BASE_STATISTICS_H
#define TRACER_BASE_STATISTICS_H

#include "tracer/base/common.h"

/* The value that would stand at `rank` if they were sorted. It moves the lesser ones before it, and
 * the greater ones after. */
double tr_select_real(double *values, size_t count, size_t rank);
/* The same value, of integers that are not negative. It leaves them in any order. */
int64_t tr_select_integer(int64_t *values, size_t count, size_t rank);
/* The middle one, or the mean of the two. It reorders them; there is at least one. */
double tr_median_of_reals(double *values, size_t count);
/* Likewise, with a half rounded up, in linear time. It reorders them; none is negative. */
int64_t tr_median_of_integers(int64_t *values, size_t count);
/* The value that Student's t exceeds with this chance. `freedom` is at least 1. */
double tr_student_threshold(double chance, size_t freedom);
/* The chance of `hits` or more in `tries`, each with the chance `each`, which is under 1. */
double tr_binomial_tail(size_t hits, size_t tries, double each);

#endif
