/* The error model: how exact a sound implementation must be in each dtype. */
#ifndef VN_REFERENCE_MODEL_H
#define VN_REFERENCE_MODEL_H

#include "reference/reference.h"
#include "vernier/reference.h"

/* The calling thread's. vn_reference_parallel hands it to the threads that it uses. */
extern _Thread_local vn_error_model vn_model;

/* The sizes that errors in a floating dtype are measured by. */
typedef struct vn_precision {
    double unit;         /* the relative error of one rounding: half the gap above 1 */
    double tiny;         /* the absolute error of one underflow */
    double least_normal; /* the least positive value that has all its digits */
    double largest;      /* the largest finite value */
    double flushed;      /* a smaller size that is not 0 may become any size up to this; often 0 */
    double excused;      /* a larger finite size is unconstrained; often infinite */
} vn_precision;

/* What an elementary function may lose to a flush inside it. exp is often s + (t s) q(t), with s a
 * power of two. A flushed t s is then short by the factor q = (e^t - 1) / t, up to 1 / log 2. */
static inline double vn_flushed_step(const vn_precision *p) {
    return p->flushed > 0 ? 1.443 * p->tiny : 0;
}

vn_precision vn_precision_of(vn_dtype dtype);

/* That of the running total in a sum of `dtype`. Unless the model says otherwise, it is kept in
 * `dtype` or float32, whichever is wider. */
vn_precision vn_sum_precision(vn_dtype dtype);

/* The share of each factor that a matrix product in `dtype` may drop before it multiplies. */
double vn_factor_truncation(vn_dtype dtype);

/* Whether the model allows CUDA's intrinsics in `dtype`. It has none for float64. */
bool vn_has_fast_math(vn_dtype dtype);

/* What `count` errors of `unit` in a row can add up to, as a share: Higham's gamma. */
long double vn_gamma(long double count, long double unit);

/* The same for roundings in a dtype. */
long double vn_roundings(long double count, vn_dtype dtype);

/* The work of one element in double and in long double, for vn_reference_count_work. */
enum { VN_LANE_WORK = 2, VN_WIDE_WORK = 100 };

void vn_reference_count_work(int64_t work);

/* Handles the items from `begin` to before `end`, and returns how many needed long double. */
typedef int64_t (*vn_reference_job)(const void *context, int64_t begin, int64_t end);

/* Runs `job` on `count` items in pieces of `piece`, on several threads if `item_work` makes that
 * worth their start. Counts the work, and returns the sum of the job's results. */
int64_t vn_reference_parallel(int64_t count, int64_t piece, int64_t item_work, vn_reference_job job,
                              const void *context);

#endif
