/* Right-looking factorisations. Each step has the later panels updated by the one just factored,
 * and the worker that updates the next panel goes on to factor it while the others finish. */
#include "cpu/panels.h"

#include <tgmath.h>

#include "cpu/blas.h"
#include "cpu/lapack.h"

enum { WIDTH = 96, LONGEST_UNCUT = 256, MOST_SIDES = 256, LONGEST_SMALL = 12 };

#define T float
#include "cpu/small_lu.inc"
#define T double
#include "cpu/small_lu.inc"

static bool is_small(const vn_panels *p) {
    return p->rows == p->columns && p->rows <= LONGEST_SMALL && !vn_dtype_is_complex(p->dtype);
}

typedef struct job job;

struct job {
    const vn_panels *p;
    bool (*factor)(const vn_panels *p, int first, int width);
    void (*update)(const vn_panels *p, int done, int depth, int first, int width);
    int done; /* where the panel that was last factored starts */
    bool *is_regular;

    char *b;
    int sides, each;
    const char *triangle;
};

static const void *unit(const vn_panels *p, bool is_negative) {
    static const float narrow[2][2] = {{1}, {-1}};
    static const double wide[2][2] = {{1}, {-1}};
    return vn_dtypes[p->dtype].part == VN_FLOAT64 ? (const void *)wide[is_negative]
                                                  : narrow[is_negative];
}

static void *at(const vn_panels *p, int64_t row, int64_t column) {
    return (char *)p->a + (column * p->rows + row) * (int64_t)vn_dtype_size(p->dtype);
}

static int steps_of(const vn_panels *p) { return (int)vn_min(p->rows, p->columns); }

static void advance(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const vn_panels *p = j->p;
    for (int64_t item = begin; item < end; item++) {
        const int first = j->done + (int)(item + 1) * WIDTH;
        const int width = (int)vn_min(WIDTH, p->columns - first);
        if (j->done >= 0)
            j->update(p, j->done, (int)vn_min(WIDTH, steps_of(p) - j->done), first, width);
        if (item == 0 && first < steps_of(p) && !j->factor(p, first, width)) *j->is_regular = false;
    }
}

static bool factor_by_panels(job j) {
    bool is_regular = true;
    j.is_regular = &is_regular;
    if (steps_of(j.p) <= LONGEST_UNCUT) return j.factor(j.p, 0, j.p->columns);
    for (j.done = -WIDTH; j.done < steps_of(j.p); j.done += WIDTH) {
        const int64_t later = vn_pieces(j.p->columns - j.done, WIDTH) - 1;
        vn_blas_parallel(j.p->workers, j.done < 0 ? 1 : later, advance, &j);
    }
    return is_regular;
}

static bool factor_lu(const vn_panels *p, int first, int width) {
    const int rows = p->rows - first;
    int *pivots = p->pivots + first, info = 0;
    ROUTINE(p->dtype, getrf)(&rows, &width, at(p, first, first), &p->rows, pivots, &info);
    for (int i = 0; i < vn_min(rows, width); i++) pivots[i] += first;
    return info == 0;
}

/* Makes the exchanges of rows `begin` to `end - 1` in some columns. */
static void exchange(const vn_panels *p, int begin, int end, int first, int width) {
    const int from = begin + 1, step = 1;
    ROUTINE(p->dtype, laswp)(&width, at(p, 0, first), &p->rows, &from, &end, p->pivots, &step);
}

static void update_lu(const vn_panels *p, int done, int depth, int first, int width) {
    const int next = done + depth, below = p->rows - next, *lead = &p->rows;
    exchange(p, done, next, first, width);
    ROUTINE(p->dtype, trsm)
    ("L", "L", "N", "U", &depth, &width, unit(p, false), at(p, done, done), lead,
     at(p, done, first), lead, 1, 1, 1, 1);
    ROUTINE(p->dtype, gemm)
    ("N", "N", &below, &width, &depth, unit(p, true), at(p, next, done), lead, at(p, done, first),
     lead, unit(p, false), at(p, next, first), lead, 1, 1);
}

static void exchange_behind(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    for (int first = (int)begin * WIDTH; first < end * WIDTH; first += WIDTH)
        exchange(context, first + WIDTH, steps_of(context), first, WIDTH);
}

bool vn_panels_lu(const vn_panels *p) {
    if (is_small(p)) {
        return p->dtype == VN_FLOAT32 ? small_lu_float(p->a, p->rows, p->pivots)
                                      : small_lu_double(p->a, p->rows, p->pivots);
    }
    const bool is_regular = factor_by_panels((job){p, factor_lu, update_lu});
    if (steps_of(p) > LONGEST_UNCUT)
        vn_blas_parallel(p->workers, vn_pieces(steps_of(p), WIDTH) - 1, exchange_behind, p);
    return is_regular;
}

/* Here a panel is some rows of the upper triangle. */
static bool factor_cholesky(const vn_panels *p, int first, int width) {
    const int next = first + width, rest = p->rows - next, *lead = &p->rows;
    int info = 0;
    ROUTINE(p->dtype, potrf)("U", &width, at(p, first, first), lead, &info, 1);
    if (info != 0 || rest == 0) return info == 0;
    ROUTINE(p->dtype, trsm)
    ("L", "U", "C", "N", &width, &rest, unit(p, false), at(p, first, first), lead,
     at(p, first, next), lead, 1, 1, 1, 1);
    return true;
}

static void update_cholesky(const vn_panels *p, int done, int depth, int first, int width) {
    const int rest = p->rows - first, *lead = &p->rows;
    const void *rows = at(p, done, first);
    ROUTINE(p->dtype, gemm)
    ("C", "N", &width, &rest, &depth, unit(p, true), rows, lead, rows, lead, unit(p, false),
     at(p, first, first), lead, 1, 1);
}

bool vn_panels_cholesky(const vn_panels *p) {
    return factor_by_panels((job){p, factor_cholesky, update_cholesky});
}

static void solve_sides(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const job *j = context;
    const vn_panels *p = j->p;
    const int64_t size = (int64_t)vn_dtype_size(p->dtype);
    const int *n = &p->rows;
    for (int64_t first = begin * j->each; first < end * j->each; first += j->each) {
        const int count = (int)vn_min(j->each, j->sides - first);
        int info = 0;
        if (j->triangle) {
            ROUTINE(p->dtype, trsm)
            ("R", j->triangle, "N", "N", &count, n, unit(p, false), p->a, n, j->b + first * size,
             &j->sides, 1, 1, 1, 1);
        } else {
            ROUTINE(p->dtype, getrs)
            ("N", n, &count, p->a, n, p->pivots, j->b + first * *n * size, n, &info, 1);
        }
    }
}

void vn_panels_substitute(const vn_panels *p, const char *triangle, void *b, int sides) {
    const job j = {p, .b = b, sides, (int)vn_pieces(sides, vn_pieces(sides, MOST_SIDES)), triangle};
    vn_blas_parallel(p->workers, vn_pieces(sides, j.each), solve_sides, &j);
}

void vn_panels_solve(const vn_panels *p, void *b, int sides) {
    if (!is_small(p) || sides > LONGEST_SMALL) {
        vn_panels_substitute(p, NULL, b, sides);
    } else if (p->dtype == VN_FLOAT32) {
        small_solve_float(p->a, p->rows, p->pivots, b, sides);
    } else {
        small_solve_double(p->a, p->rows, p->pivots, b, sides);
    }
}
