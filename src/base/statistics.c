#include "tracer/base/statistics.h"

#include <math.h>

/* Hoare's selection. Its pivots come from scattered places, so no natural order slows it. */
double tr_select_real(double *values, size_t count, size_t rank) {
    ptrdiff_t first = 0, last = (ptrdiff_t)count - 1;
    for (uint64_t scatter = count; first < last; scatter = scatter * 0x5851f42d4c957f2dU + 1) {
        double pivot = values[first + (ptrdiff_t)(scatter >> 32) % (last - first + 1)];
        ptrdiff_t low = first, high = last;
        while (low <= high) {
            while (values[low] < pivot)
                low++;
            while (pivot < values[high])
                high--;
            if (low <= high) {
                double held = values[low];
                values[low++] = values[high];
                values[high--] = held;
            }
        }
        first = high < (ptrdiff_t)rank ? low : first;
        last = (ptrdiff_t)rank < low ? high : last;
    }
    return values[rank];
}

double tr_median_of_reals(double *values, size_t count) {
    double upper = tr_select_real(values, count, count / 2);
    return (tr_select_real(values, count / 2 + 1, (count - 1) / 2) + upper) / 2;
}

/* Each round keeps one of 256 equal parts of their range, so no input takes more than eight. */
int64_t tr_select_integer(int64_t *values, size_t count, size_t rank) {
    enum {
        PARTS = 256
    };
    for (;;) {
        int64_t least = values[0], most = values[0];
        for (size_t i = 1; i < count; i++) {
            least = TR_MIN(least, values[i]);
            most = TR_MAX(most, values[i]);
        }
        if (least == most || rank == 0 || rank == count - 1)
            return rank ? most : least;
        int shift = 0;
        while ((most - least) >> shift >= PARTS)
            shift++;
        size_t sizes[PARTS] = {0}, kept = 0;
        for (size_t i = 0; i < count; i++)
            sizes[(values[i] - least) >> shift]++;
        int64_t part = 0;
        for (; rank >= sizes[part]; part++)
            rank -= sizes[part];
        for (size_t i = 0; i < count; i++) {
            int64_t value = values[i];
            if ((value - least) >> shift == part) {
                values[i] = values[kept];
                values[kept++] = value;
            }
        }
        count = kept;
    }
}

int64_t tr_median_of_integers(int64_t *values, size_t count) {
    int64_t upper = tr_select_integer(values, count, count / 2),
            lower = count % 2 ? upper : tr_select_integer(values, count, count / 2 - 1);
    return upper - (upper - lower) / 2;
}

/* The chance that |t| is under sqrt(freedom) * tan(angle), which is a finite series. */
static double student_within(double angle, size_t freedom) {
    double term = freedom % 2 ? cos(angle) : 1, sum = 0;
    for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double tr_student_threshold(double chance, size_t freedom) {
    enum {
        AS_GOOD_AS_NORMAL = 200,
        HALVINGS = 50
    };
    double low = 0, high = M_PI_2;
    freedom = TR_MIN(freedom, (size_t)AS_GOOD_AS_NORMAL);
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(student_within(middle, freedom) < 1 - 2 * chance ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(low);
}

double tr_binomial_tail(size_t hits, size_t tries, double each) {
    double tail = 0, log_term = (double)tries * log(each); /* of all tries being hits */
    for (size_t k = tries; k >= hits && k > 0; k--) {
        tail += exp(log_term);
        log_term += log((double)k / (double)(tries - k + 1) * (1 - each) / each);
    }
    return hits ? tail : 1;
}
