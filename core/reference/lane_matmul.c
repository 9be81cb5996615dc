/* The matrix product in double. The rule of terms.c needs four sums for each element, and each is a
 * matrix product itself: of the values, of their sizes, of the greatest sizes that their intervals
 * reach, and of ones for those that are not zero. */
#include "reference/reductions.h"
#include "tensor/pool.h"

enum { TILE = 128, PANEL = 16 }; /* the side of one job's output; columns that are packed at once */
enum { VALUES, SIZES, REACHES, LIVE, SUM_COUNT };

/* What a line holds. These take the place of the scales in the notes of its elements. */
enum {
    HAS_NAN = 1 << 18,
    HAS_INFINITY = 1 << 19,
    HAS_FRACTION = 1 << 20,      /* something that is not an exact whole number */
    HAS_OPEN_ZERO = 1 << 21,     /* an interval that reaches zero */
    HAS_NEGLIGIBLE = 1 << 22,    /* such an interval as small as an underflow */
    NEEDS_BETTER_VALUE = 1 << 23 /* of a result: its terms cancel */
};

/* A value that is a smaller share of its terms may have too few right digits. */
#define MOST_CANCELLATION 0x1p-22

#define MOST_ROUNDING 0.5 /* where gamma fails */

typedef struct side {
    vn_lane_reader reader;
    int64_t first, count;      /* its lines in this tile */
    double *packed[SUM_COUNT]; /* a piece of some of them */
    double live[TILE];         /* the elements of each line's piece that are not zero */
    double least[TILE];        /* under a flush, the least size in each line but for zero */
    uint64_t notes[TILE];
} side;

typedef struct tile {
    const vn_product *product;
    vn_format format;
    vn_precision precision; /* of the sums */
    double truncation;
    bool has_intervals;
    side sides[2];
    double *sums[SUM_COUNT];
} tile;

/* Packs one line's piece, from `from` in the span to `to` in the arrays, and sums it up. */
VN_VECTORISED static void pack_line(const tile *t, side *s, int64_t line, const vn_span *span,
                                    int64_t from, int64_t to, int64_t length) {
    const double *values = span->value + from, *lows = span->low + from, *highs = span->high + from;
    const uint64_t *notes = span->notes + from;
    double *packed = s->packed[VALUES] + to, *sizes = s->packed[SIZES] + to;
    double *reaches = s->packed[REACHES] + to, *ones = s->packed[LIVE] + to;
    const vn_precision p = t->format.p;
    const double truncation = t->truncation;
    const vn_format tf32 = {p, .lift = 0x1p52 * truncation};
    uint64_t any = 0;

    VN_EACH_LANE(i, length) {
        const double v = values[i];
        const bool is_finite = fabs(v) < INFINITY;
        const double size = is_finite ? fabs(v) : 0;
        const double own = is_finite ? vn_larger(v - lows[i], highs[i] - v) : 0;
        const bool is_cut = (own > 0) | (vn_lane_round(size, &tf32) != size);
        const double radius = own + (is_cut ? truncation * (size + own + p.least_normal) : 0);
        const double reach = size + radius;
        const bool may_be_zero = (radius > 0) & (radius >= size);
        /* Adding a term costs no more than its own size, so such a one need not count. */
        const bool is_negligible = may_be_zero & (reach <= VN_NEGLIGIBLE_UNDERFLOWS * p.tiny);
        const bool is_live = (reach > 0) & !is_negligible;
        packed[i] = v;
        sizes[i] = size;
        reaches[i] = is_negligible ? 2 * reach : reach;
        ones[i] = is_live ? 1 : 0;

        any |= notes[i] | vn_note_if(v != v, HAS_NAN) |
               vn_note_if(fabs(v) == INFINITY, HAS_INFINITY) |
               vn_note_if((radius > 0) | (size != nearbyint(size)), HAS_FRACTION) |
               vn_note_if(may_be_zero, HAS_OPEN_ZERO) | vn_note_if(is_negligible, HAS_NEGLIGIBLE);
    }
    uint64_t live = 0;
    VN_EACH_LANE(i, length) live += vn_bits_of(ones[i]) >> 61; /* the bit that 1 has and 0 lacks */
    s->live[line] = (double)live;
    s->notes[line] |= any;
    for (int64_t i = 0; p.flushed > 0 && i < length; i++) {
        if (ones[i] > 0)
            s->least[line] = vn_smaller(s->least[line], vn_larger(2 * sizes[i] - reaches[i], 0));
    }
}

/* Packs `length` elements from `start` on, of `count` lines. Returns whether all are live. */
static bool pack(const tile *t, side *s, int64_t first, int64_t count, int64_t start,
                 int64_t length) {
    const int64_t k = t->product->length, at_once = length == k ? VN_LANES / k : 1;
    bool is_dense = true;
    for (int64_t line = 0; line < count; line += at_once) {
        const int64_t lines = vn_min(at_once, count - line);
        const vn_span span =
            vn_lane_reader_read(&s->reader, (s->first + first + line) * k + start, lines * length);
        for (int64_t i = 0; i < lines; i++) {
            pack_line(t, s, first + line + i, &span, i * length, (line + i) * length, length);
            is_dense &= s->live[first + line + i] == (double)length;
        }
    }
    return is_dense;
}

VN_VECTORISED static void add_lesser_counts(const side *rows, const double *columns, int64_t count,
                                            double *live, int64_t step) {
    for (int64_t i = 0; i < rows->count; i++) {
        const double of_row = rows->live[i];
        VN_EACH_LANE(j, count) live[i * step + j] += vn_smaller(of_row, columns[j]);
    }
}

static void add_piece(tile *t, int64_t start, int64_t length) {
    side *rows = &t->sides[0], *columns = &t->sides[1];
    const bool has_dense_rows = pack(t, rows, 0, rows->count, start, length);
    for (int64_t first = 0; first < columns->count; first += PANEL) {
        const int64_t count = vn_min(PANEL, columns->count - first);
        const bool is_dense = pack(t, columns, first, count, start, length) || has_dense_rows;
        for (int sum = 0; sum < SUM_COUNT; sum++) {
            if (sum == LIVE && is_dense) {
                add_lesser_counts(rows, columns->live + first, count, t->sums[LIVE] + first,
                                  columns->count);
            } else if (sum != REACHES || t->has_intervals) {
                vn_add_dots(rows->packed[sum], rows->count, columns->packed[sum], count, length,
                            t->sums[sum] + first, columns->count);
            }
        }
    }
}

/* vn_terms_sum for one row. Returns the union of the notes. */
VN_VECTORISED static uint64_t finish_reals(const tile *t, int64_t row, const vn_planes *planes) {
    const vn_planes out = *planes;
    const side *columns = &t->sides[1];
    const int64_t count = columns->count, at = row * count;
    const double *values = t->sums[VALUES] + at, *sizes = t->sums[SIZES] + at,
                 *live = t->sums[LIVE] + at;
    const double *reaches = t->has_intervals ? t->sums[REACHES] + at : sizes;
    const vn_precision p = t->precision;
    const double row_least = t->sides[0].least[row], length = (double)t->product->length;
    const double most_opposed =
        vn_may_rule_out_nan(t->product->task->output->dtype) ? VN_MOST_OPPOSED * p.largest : -1;
    const uint64_t row_notes = t->sides[0].notes[row];
    uint64_t any = 0;
    VN_EACH_LANE(j, count) {
        const uint64_t lines = row_notes | columns->notes[j];
        const double v = values[j], size = fabs(v), reach = reaches[j], share = live[j] * p.unit;
        const bool is_exact = ((lines & HAS_FRACTION) == 0) & (reach * p.unit <= 1);
        const double flushed = row_least * columns->least[j] < p.flushed ? p.flushed : 0;
        const double underflow =
            (lines & HAS_NEGLIGIBLE ? length : live[j]) * p.tiny + live[j] * flushed;
        const double own = (share / (1 - share) + length * VN_LANE_ERROR) * reach + underflow;
        const double radius = (is_exact | (reach == 0)) ? 0 : own + vn_larger(reach - sizes[j], 0);

        const bool is_finite = size < INFINITY, has_nan = lines & HAS_NAN;
        const bool may_overflow = (reach + size) / 2 + radius > p.largest;
        /* An infinity may give NaN beside a factor that may be zero, or a sum that may overflow. */
        const bool is_doubtful = ((lines & HAS_OPEN_ZERO) != 0) | (reach > p.largest);
        const bool is_open = ((lines & VN_NOTE_UNCONSTRAINED) != 0) |
                             (is_finite & (may_overflow | (size > p.excused))) |
                             (is_doubtful & !is_finite & !has_nan);
        const bool is_rare = ((share >= MOST_ROUNDING) & !is_open) |
                             ((size < VN_LANE_LEAST) & (size > 0)) |
                             (is_finite & (size > VN_LANE_MOST)) |
                             ((size == INFINITY) & !is_open & (reach > vn_least_opposed(&p)));
        const uint64_t of_sum =
            VN_NOTE_SUM | VN_NOTE_REDUCED | vn_terms_note(sizes[j]) |
            vn_note_if(is_exact | (reach == 0), VN_NOTE_WHOLE_TERMS | VN_NOTE_EXACT_SUM) |
            vn_note_if(!is_exact & (size < MOST_CANCELLATION * sizes[j]), NEEDS_BETTER_VALUE);
        const double opposed = (reach - size) / 2 + length * VN_LANE_ERROR * reach;
        const bool is_number = is_open & ((lines & VN_NOTE_UNCONSTRAINED) == 0) & is_finite &
                               (opposed <= most_opposed);
        const uint64_t notes = VN_NOTE_COMPUTED | VN_NOTE_OPEN_ZERO |
                               vn_note_if(is_number, VN_NOTE_NEVER_NAN | VN_NOTE_SUM) |
                               vn_note_if(is_rare, VN_NOTE_WIDE_ONLY) |
                               (lines & (VN_NOTE_JUMPED | VN_NOTE_WIDE_ONLY)) |
                               (is_open ? VN_NOTE_UNCONSTRAINED : vn_note_if(is_finite, of_sum));
        out.value[j] = v;
        out.below[j] = out.above[j] = is_open ? INFINITY : is_finite ? radius : 0;
        out.sums[j] = vn_pack_sum(is_open ? opposed : reach, live[j]);
        out.notes[j] = notes;
        any |= notes;
    }
    return any;
}

static uint64_t finish_integers(const tile *t, int64_t row, const vn_planes *out) {
    const int64_t count = t->sides[1].count;
    uint64_t any = 0;
    for (int64_t j = 0; j < count; j++) {
        const double v = t->sums[VALUES][row * count + j];
        const uint64_t lines = t->sides[0].notes[row] | t->sides[1].notes[j];
        const bool fits = t->sums[SIZES][row * count + j] < VN_LANE_MOST_INTEGER &&
                          v >= t->format.lowest && v <= t->format.highest &&
                          !(lines & (VN_NOTE_WIDE_ONLY | VN_NOTE_UNCONSTRAINED));
        out->value[j] = v + 0.0;
        out->below[j] = out->above[j] = 0;
        any |= out->notes[j] = vn_note_if(!fits, VN_NOTE_WIDE_ONLY);
    }
    return any;
}

/* The value again, with the error of each addition carried beside the sum. */
static double compensated_dot(tile *t, int64_t row, int64_t column) {
    const int64_t k = t->product->length;
    double total = 0, lost = 0;
    for (int64_t start = 0; start < k; start += VN_LANES) {
        const int64_t length = vn_min(VN_LANES, k - start);
        const double *x = vn_lane_reader_read(&t->sides[0].reader, row * k + start, length).value;
        const double *y =
            vn_lane_reader_read(&t->sides[1].reader, column * k + start, length).value;
        for (int64_t i = 0; i < length; i++) {
            const double term = x[i] * y[i], sum = total + term, added = sum - total;
            lost += (total - (sum - added)) + (term - added);
            total = sum;
        }
    }
    return total + lost;
}

/* Returns the number of terms that went through the wide rules. */
static int64_t finish_row(tile *t, int64_t i) {
    const vn_product *p = t->product;
    const vn_dtype dtype = p->task->output->dtype;
    const side *columns = &t->sides[1];
    const int64_t row = t->sides[0].first + i;
    const vn_planes out =
        vn_planes_from(p->output, row * p->lines[1] + columns->first % p->lines[1]);
    const uint64_t any = (vn_dtype_is_floating(dtype) ? finish_reals : finish_integers)(t, i, &out);
    int64_t wide = 0;
    for (int64_t j = 0; any & (VN_NOTE_WIDE_ONLY | NEEDS_BETTER_VALUE) && j < columns->count; j++) {
        if (out.notes[j] & VN_NOTE_WIDE_ONLY) {
            vn_planes_store(&out, j, vn_product_cell(p, row, columns->first + j), dtype);
            wide += p->length;
        } else if (out.notes[j] & NEEDS_BETTER_VALUE) {
            const double better = compensated_dot(t, row, columns->first + j);
            out.value[j] = fabs(better) < VN_LANE_LEAST ? 0 : better;
            out.notes[j] &= ~(uint64_t)NEEDS_BETTER_VALUE;
        }
    }
    return wide;
}

static int64_t tiles_along(const vn_product *p, int which) {
    return (p->lines[which] + TILE - 1) / TILE;
}

static void open_tile(tile *t, const vn_product *p, int64_t number) {
    const vn_dtype dtype = p->task->output->dtype;
    const int64_t across = tiles_along(p, 1), down = tiles_along(p, 0),
                  batch = number / across / down;
    const int64_t starts[] = {number / across % down * TILE, number % across * TILE};
    t->product = p;
    t->format = vn_format_of(dtype);
    t->precision = vn_sum_precision(dtype);
    t->truncation = vn_factor_truncation(dtype);
    t->has_intervals =
        vn_dtype_is_floating(dtype) && (!p->inputs[0].only_values || !p->inputs[1].only_values ||
                                        t->truncation > 0 || t->format.p.flushed > 0);
    for (int which = 0; which < 2; which++) {
        side *s = &t->sides[which];
        vn_lane_reader_open(&s->reader, p->task->inputs[which], &p->walks[which], dtype,
                            VN_ROUNDED);
        s->first = batch * p->lines[which] + starts[which];
        s->count = vn_min(TILE, p->lines[which] - starts[which]);
        for (int64_t line = 0; line < s->count; line++) {
            s->least[line] = INFINITY;
            s->notes[line] = 0;
        }
    }
}

static int64_t multiply_tile(const void *context, int64_t number, int64_t end) {
    (void)end;
    const vn_product *p = context;
    tile t;
    open_tile(&t, p, number);
    const int64_t rows = t.sides[0].count, columns = t.sides[1].count,
                  piece = vn_min(p->length, VN_LANES);
    /* Each array starts on a cache line. */
    const int64_t counts[] = {((rows * piece) | 7) + 1, ((PANEL * piece) | 7) + 1,
                              ((rows * columns) | 7) + 1};
    const size_t bytes = SUM_COUNT * (size_t)(counts[0] + counts[1] + counts[2]) * sizeof(double);
    void *block = NULL;
    vn_error ignored;
    if (vn_pool_allocate(bytes, &block, &ignored) != VN_OK) {
        atomic_store(p->lacks_memory, true);
        return 0;
    }
    for (int sum = 0; sum < SUM_COUNT; sum++) {
        t.sides[0].packed[sum] = (double *)block + sum * (counts[0] + counts[1] + counts[2]);
        t.sides[1].packed[sum] = t.sides[0].packed[sum] + counts[0];
        t.sums[sum] =
            memset(t.sides[1].packed[sum] + counts[1], 0, (size_t)counts[2] * sizeof(double));
    }
    for (int64_t start = 0; start < p->length; start += piece)
        add_piece(&t, start, vn_min(piece, p->length - start));
    int64_t wide = 0;
    for (int64_t i = 0; i < rows; i++) wide += finish_row(&t, i);
    vn_pool_release(block, bytes);
    return wide;
}

void vn_product_in_lanes(const vn_product *p) {
    enum { PRODUCTS_PER_UNIT_OF_WORK = 16 };
    const int64_t rows = vn_min(p->lines[0], TILE), columns = vn_min(p->lines[1], TILE);
    const int64_t work = rows * columns * (VN_LANE_WORK + p->length / PRODUCTS_PER_UNIT_OF_WORK) +
                         (rows + columns) * p->length * VN_LANE_WORK;
    vn_reference_parallel(p->batches * tiles_along(p, 0) * tiles_along(p, 1), 1, work,
                          multiply_tile, p);
}
