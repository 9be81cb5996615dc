/* Sums in any order. The bound is gamma(t) times the sum of the terms' sizes (Higham), where t
 * counts the terms that are not zero, since adding zero rounds nothing. Whole numbers whose sizes
 * add up to no more than the dtype can count are summed exactly in every order. */
#include "reference/cell.h"

vn_terms vn_terms_new(vn_dtype dtype) {
    return (vn_terms){.dtype = dtype, .precision = vn_sum_precision(dtype)};
}

/* Adding 2^(digits - 1) leaves no room for a fraction. */
static inline bool is_whole(long double size) {
    const long double lifted = size + 1 / LDBL_EPSILON;
    return lifted - 1 / LDBL_EPSILON == size;
}

static inline void add_part(vn_terms *terms, vn_wide_sum *sum, long double part,
                            long double radius) {
    vn_wide_sum_add(sum, part);
    const long double size = fabsl(part);
    if (!(size < INFINITY)) {
        terms->has_nan |= isnan(part);
        return;
    }
    *(part < 0 ? &terms->falling : &terms->rising) += size + radius;
    terms->fractional |= !is_whole(size);
}

/* A mean takes in only the terms of other means. One that normalises a layer has a matrix product
 * in each term, and no kernel adds up all their products in one chain. */
static void add_inner_terms(vn_terms *terms, vn_cell term, long double size, bool is_live) {
    if (!(term.notes & (terms->averages ? VN_NOTE_AVERAGE : VN_NOTE_SUM))) return;
    terms->inner_count += fmax(term.sum_count - is_live, 0);
    terms->inner_size += fmax(term.sum_size - (isinf(size) ? 0 : (double)size), 0);
    terms->fractional |= !(term.notes & VN_NOTE_WHOLE_TERMS);
    if ((term.notes & (VN_NOTE_REDUCED | VN_NOTE_EXACT_SUM)) == VN_NOTE_REDUCED)
        terms->inner_error += fmax(term.sum_count - 1, 0) * terms->precision.unit * term.sum_size;
}

void vn_terms_add(vn_terms *terms, vn_cell term) {
    const vn_precision *p = &terms->precision;
    const long double radius = vn_cell_radius(term);
    const long double size = fabsl(creall(term.value)) + fabsl(cimagl(term.value));
    terms->count++;
    terms->is_unconstrained |= radius == INFINITY;
    terms->must_be_nonfinite |= vn_cell_spreads_nan(term, terms->dtype);
    terms->jumped |= (term.notes & VN_NOTE_JUMPED) != 0;
    terms->fractional |= radius > 0 && !(term.notes & VN_NOTE_WHOLE_STEPS);
    terms->out_of_range |= !terms->products && isfinite(size) &&
                           fabsl(creall(term.value)) > p->largest && term.computed;
    terms->may_fall |= creall(term.value) < term.below;
    terms->may_rise |= -creall(term.value) < term.above;
    terms->behind += term.terms > size ? term.terms : (double)size;
    add_part(terms, &terms->re, creall(term.value), radius);
    if (vn_dtype_is_complex(terms->dtype)) add_part(terms, &terms->im, cimagl(term.value), 0);

    /* Adding a term costs no more than its own size, which matters for those that underflow. */
    const bool is_live = size + radius > VN_NEGLIGIBLE_UNDERFLOWS * p->tiny ||
                         (size > 0 && radius == 0 && !terms->products);
    const long double lost = is_live || size + radius == 0 ? 0 : size + radius + p->tiny;
    terms->live += is_live;
    terms->below += term.below + lost;
    terms->above += term.above + lost;
    if (term.notes & VN_NOTE_SUM) add_inner_terms(terms, term, size, is_live);
}

static vn_cell product_of(const vn_terms *terms, const vn_cell *x, const vn_cell *y) {
    const bool is_complex = vn_dtype_is_complex(terms->dtype);
    vn_cell term = {.notes = (x->notes | y->notes) & VN_NOTE_JUMPED};
    if (is_complex) {
        vn_wide_apply_complex(VN_MAP_multiply, x->value, y->value, &term.value);
    } else {
        term.value = vn_wide_multiply(creall(x->value), creall(y->value));
    }
    const long double rx = vn_cell_radius(*x), ry = vn_cell_radius(*y);
    if (vn_wide_is_finite(term.value)) {
        term.below = term.above = (ry > 0 ? vn_wide_size(x->value) * ry : 0) +
                                  (rx > 0 ? (vn_wide_size(y->value) + ry) * rx : 0);
        return terms->precision.flushed > 0 ? vn_cell_flushed(term, terms->dtype) : term;
    }
    /* An infinity times what may be zero, or times an infinity's other part, may be NaN. */
    const bool is_open = is_complex || (rx > 0 && rx >= vn_wide_size(x->value)) ||
                         (ry > 0 && ry >= vn_wide_size(y->value));
    const bool has_nan = !is_complex && isunordered(creall(x->value), creall(y->value));
    return is_open && !has_nan ? vn_cell_unconstrained(term.value) : term;
}

VN_FLAT void vn_terms_add_products(vn_terms *terms, const vn_cell *x, const vn_cell *y,
                                   int64_t count) {
    terms->products = terms->may_fall = terms->may_rise = true;
    for (int64_t i = 0; i < count; i++) {
        if (vn_cell_radius(x[i]) + vn_cell_radius(y[i]) == INFINITY) {
            terms->is_unconstrained = true;
            terms->below = terms->above = INFINITY; /* even where the other factor is zero */
        }
        terms->must_be_nonfinite |=
            vn_cell_spreads_nan(x[i], terms->dtype) || vn_cell_spreads_nan(y[i], terms->dtype);
        vn_terms_add(terms, product_of(terms, &x[i], &y[i]));
    }
}

/* A running mean takes each term from the mean so far, so one infinity may make it NaN. Finite
 * terms of one sign cannot. */
static vn_cell overflowed(const vn_terms *terms, vn_wide value) {
    if (terms->averages &&
        (terms->is_unconstrained || terms->out_of_range || (terms->may_rise && terms->may_fall)))
        return vn_cell_unconstrained(value);
    const long double rise = terms->may_rise ? terms->rising + terms->above : 0;
    const long double fall = terms->may_fall ? terms->falling + terms->below : 0;
    return vn_cell_overflowed(value, fminl(rise, fall) + terms->inner_size, terms->dtype);
}

static vn_cell total(const vn_terms *terms, long double roundings, bool may_be_exact) {
    const vn_precision *p = &terms->precision;
    const bool is_complex = vn_dtype_is_complex(terms->dtype);
    const vn_wide value = vn_wide_of(vn_wide_sum_value(&terms->re), vn_wide_sum_value(&terms->im));
    if (terms->must_be_nonfinite) return vn_cell_nonfinite(value, false);
    if (terms->is_unconstrained) return overflowed(terms, value);
    if (terms->has_nan && !is_complex) return (vn_cell){value, 0, 0, true, true};
    const long double sizes = terms->rising + terms->falling + terms->inner_size;
    /* A complex product is two products and a sum, and its parts may cancel. */
    if (is_complex && terms->products) roundings = 2 * roundings + 2;

    /* An accumulator that is narrower than usual rounds even a single term, and so does a product.
     */
    const bool rounds_terms = terms->products || vn_model.accumulator != VN_BOOL;
    const bool is_whole_sum = may_be_exact && !terms->fractional && sizes * p->unit <= 1 &&
                              !(is_complex && terms->products);
    const bool exact = is_whole_sum || (roundings <= 1 && !rounds_terms);
    const long double underflow =
        rounds_terms || p->flushed > 0 ? (long double)terms->live * p->tiny * (1 + is_complex) : 0;
    const long double own =
        exact ? 0 : fmaxl(vn_gamma(roundings, p->unit) * sizes - terms->inner_error, 0) + underflow;
    const long double peak =
        is_complex ? sizes : fmaxl(terms->rising, terms->falling) + terms->inner_size;
    if (peak + own > p->largest && !terms->out_of_range) return overflowed(terms, value);
    if (!vn_wide_is_finite(value)) {
        if (is_complex) return vn_cell_unconstrained(value);
        const long double opposed = creall(value) > 0 ? terms->falling : terms->rising;
        return vn_cell_infinite_sum((vn_cell){value, 0, 0, true, true},
                                    opposed + terms->inner_size + own, VN_NOTE_REDUCED, p);
    }
    const uint32_t notes = VN_NOTE_SUM | VN_NOTE_REDUCED | (terms->jumped ? VN_NOTE_JUMPED : 0) |
                           (is_whole_sum ? VN_NOTE_WHOLE_TERMS | VN_NOTE_EXACT_SUM : 0);
    return (vn_cell){value,         terms->below + own, terms->above + own, true, true, notes,
                     terms->behind, vn_round_up(sizes), (double)roundings};
}

/* Terms of one sign have a sum of that sign, so a root may be taken of a sum of squares. */
static vn_cell keeping_sign(const vn_terms *terms, vn_cell sum) {
    if (vn_dtype_is_complex(terms->dtype) || terms->inner_count > 0 ||
        !(sum.notes & VN_NOTE_REDUCED))
        return sum;
    if (!terms->may_fall) sum.below = fminl(sum.below, fabsl(creall(sum.value)));
    if (!terms->may_rise) sum.above = fminl(sum.above, fabsl(creall(sum.value)));
    return sum;
}

vn_cell vn_terms_sum(const vn_terms *terms) {
    return keeping_sign(terms, total(terms, (long double)terms->live + terms->inner_count, true));
}

/* A mean may be kept as it runs (Welford), and then rounds at every term, zero or not. */
vn_cell vn_terms_mean(const vn_terms *terms) {
    const long double count = (long double)terms->count;
    vn_cell mean = total(terms, count == 1 ? 1 : count + terms->inner_count + 2, false);
    mean.value = vn_wide_of(vn_wide_divide(creall(mean.value), count),
                            vn_wide_divide(cimagl(mean.value), count));
    mean.terms /= (double)count;
    mean.sum_size /= (double)count;
    if (mean.notes & VN_NOTE_SUM) mean.notes |= VN_NOTE_AVERAGE;
    if (vn_cell_is_point(mean) || vn_cell_is_unconstrained(mean)) return mean;
    mean.below = mean.below / count + count * terms->precision.tiny;
    mean.above = mean.above / count + count * terms->precision.tiny;
    return keeping_sign(terms, mean);
}
