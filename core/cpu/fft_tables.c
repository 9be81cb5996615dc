/* Builds the tables of our own Fourier loops. */
#include "cpu/fft_tables.h"

#include <math.h>
#include <stdlib.h>

#include "cpu/cpu.h"

enum { MOST_POINTS = 8192 };

/* Complex numbers of one dtype, written one after another. */
typedef struct table {
    char *next;
    vn_dtype dtype;
} table;

static void append(table *t, long double re, long double im) {
    if (t->dtype == VN_COMPLEX64) {
        ((float *)t->next)[0] = (float)re;
        ((float *)t->next)[1] = (float)im;
    } else {
        ((double *)t->next)[0] = (double)re;
        ((double *)t->next)[1] = (double)im;
    }
    t->next += vn_dtype_size(t->dtype);
}

/* exp(-2 pi i k / n), from the nearest quarter turn, where it is exact. */
static void append_root(table *t, int64_t k, int64_t n) {
    k %= n;
    const int64_t quarters = (4 * k + n / 2) / n;
    long double sine, cosine;
    sincosl(M_PI_2l * (long double)(4 * k - quarters * n) / (long double)n, &sine, &cosine);
    const long double turned[] = {cosine, 0 - sine, 0 - cosine, sine};
    append(t, turned[quarters % 4], turned[(quarters + 1) % 4]);
}

/* Returns the number of stages, or 0 if a factor is too large. The largest odd radices come first,
 * since the first stage has no twiddles. */
static int factorise(int64_t points, vn_fft_stage *stages) {
    int count = 0, twos = __builtin_ctzll((uint64_t)points);
    int64_t odd = points >> twos, found[VN_FFT_MOST_STAGES];
    for (int64_t radix = 3; radix <= VN_FFT_LARGEST_RADIX; radix += 2) {
        for (; odd % radix == 0; odd /= radix) found[count++] = radix;
    }
    if (odd > 1) return 0;
    for (int i = 0; i < count; i++) stages[i].radix = found[count - 1 - i];
    while (twos > 0) {
        const int taken = twos == 4 ? 2 : (int)vn_min(twos, 3);
        stages[count++].radix = 1 << taken;
        twos -= taken;
    }
    return count;
}

/* The length itself, or else a size with small factors that holds the convolution. */
static int64_t points_for(int64_t length) {
    vn_fft_stage stages[VN_FFT_MOST_STAGES];
    if (factorise(length, stages) > 0) return length;
    int64_t best = INT64_MAX;
    static const int64_t starts[] = {1, 3, 5, 7, 9};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        int64_t points = starts[i];
        while (points < 2 * length - 1) points *= 2;
        best = vn_min(best, points);
    }
    return best;
}

bool vn_fft_has_recipe(int64_t length) {
    return length >= 2 && length <= MOST_POINTS && points_for(length) <= MOST_POINTS;
}

static void fill_stages(vn_fft_recipe *r, table *t, int32_t *offsets) {
    r->stage_count = factorise(r->points, r->stages);
    int64_t span = 1;
    for (vn_fft_stage *s = r->stages; s < r->stages + r->stage_count; span *= s++->radix) {
        s->span = span;
        s->twiddles = t->next;
        for (int64_t k = 0; k < span; k++) {
            for (int64_t j = 1; j < s->radix; j++) append_root(t, j * k, span * s->radix);
        }
        s->rotations = t->next;
        for (int64_t j = 0; j < s->radix; j++) append_root(t, j, s->radix);
    }
    for (int64_t j = 0; j < r->points; j++) {
        int64_t offset = 0, rest = j;
        for (int i = r->stage_count - 1; i >= 0; rest /= r->stages[i--].radix) {
            offset += rest % r->stages[i].radix * r->stages[i].span;
        }
        offsets[j] = (int32_t)offset;
    }
    r->offsets = offsets;
}

/* The filter is the transform of the conjugate chirp, in double, over the number of points. */
static bool fill_chirp(vn_fft_recipe *r, table *t) {
    const int64_t n = r->length, m = r->points;
    r->chirp = t->next;
    for (int64_t j = 0; j < n; j++) append_root(t, j * j, 2 * n);
    vn_fft_recipe plain;
    void *tables = vn_fft_recipe_make(VN_COMPLEX128, m, &plain);
    void *scratch = tables ? aligned_alloc(64, (size_t)vn_fft_scratch_bytes(&plain)) : NULL;
    double *line = scratch ? calloc((size_t)m, 2 * sizeof *line) : NULL;
    for (int64_t j = 0; line && j < n; j++) {
        const int64_t turn = 2 * n - j * j % (2 * n);
        append_root(&(table){(char *)(line + 2 * j), VN_COMPLEX128}, turn, 2 * n);
        append_root(&(table){(char *)(line + 2 * ((m - j) % m)), VN_COMPLEX128}, turn, 2 * n);
    }
    const bool is_made = line != NULL;
    if (is_made) {
        const vn_fft_group group = {(char *)line,         (char *)line,      1, {0, 16}, {0, 16},
                                    .divisor = (double)m, .scratch = scratch};
        vn_cpu_loops.fourier->transform[1](&plain, &group);
        r->filter = t->next;
        for (int64_t k = 0; k < m; k++) append(t, line[2 * k], line[2 * k + 1]);
    }
    free(line);
    free(scratch);
    free(tables);
    return is_made;
}

void *vn_fft_recipe_make(vn_dtype dtype, int64_t length, vn_fft_recipe *out) {
    *out = (vn_fft_recipe){.length = length, .points = points_for(length)};
    const size_t points = (size_t)out->points, size = vn_dtype_size(dtype);
    const size_t numbers =
        (out->points > length ? 3 : 1) * points + (size_t)VN_FFT_MOST_STAGES * VN_FFT_LARGEST_RADIX;
    char *block = malloc(numbers * size + points * sizeof(int32_t));
    if (!block) return NULL;
    table t = {block, dtype};
    fill_stages(out, &t, (int32_t *)(block + numbers * size));
    if (out->points == length || fill_chirp(out, &t)) return block;
    free(block);
    return NULL;
}

int64_t vn_fft_split(int64_t length) {
    if (length > (int64_t)MOST_POINTS * MOST_POINTS) return 0;
    for (int64_t rows = (int64_t)sqrt((double)length); rows >= 16; rows--) {
        if (length % rows == 0 && vn_fft_has_recipe(rows) && vn_fft_has_recipe(length / rows)) {
            return rows;
        }
    }
    return 0;
}

void *vn_fft_twists_make(vn_dtype dtype, int64_t length, vn_fft_twists *out) {
    const int64_t rows = vn_fft_split(length), low = 1 << VN_FFT_LOW_BITS;
    const int64_t high = vn_pieces(2 * length, low);
    const int64_t group = VN_FFT_GROUP_BYTES / (int64_t)vn_dtype_size(dtype);
    char *block = malloc((size_t)(16 * (high + low) + rows * VN_FFT_GROUP_BYTES));
    if (!block) return NULL;
    table t = {block, VN_COMPLEX128};
    out->high = (double *)t.next;
    for (int64_t k = 0; k < high; k++) append_root(&t, k * low, 2 * length);
    out->low = (double *)t.next;
    for (int64_t k = 0; k < low; k++) append_root(&t, k, 2 * length);
    t.dtype = dtype;
    out->fine = t.next;
    for (int64_t k = 0; k < rows; k++) {
        for (int64_t line = 0; line < group; line++) append_root(&t, k * line, length);
    }
    return block;
}
