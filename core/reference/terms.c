/* Sums in any order. The bound is gamma(t) times the sum of the terms' sizes (Higham), where t
 * counts the terms that are not zero, since adding zero rounds nothing. Whole numbers whose sizes
 * add up to no more than the dtype can count are summed exactly in every order. */
#include "reference/cell.h"

vn_terms vn_terms_new(vn_dtype dtype) {
    return (vn_terms){.dtype = dtype, .precision = vn_precision_of(vn_dtype_arithmetic(dtype))};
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

void vn_terms_add(vn_terms *terms, vn_cell term) {
    const vn_precision *p = &terms->precision;
    const long double radius = vn_cell_radius(term);
    const long double size = fabsl(creall(term.value)) + fabsl(cimagl(term.value));
    terms->count++;
    terms->is_free |= isinf(radius);
    terms->is_spoilt |= vn_cell_spoils(term, terms->dtype);
    terms->fractional |= radius > 0;
    terms->out_of_range |=
        !terms->products && isfinite(size) && fabsl(creall(term.value)) > p->largest;
    add_part(terms, &terms->re, creall(term.value), radius);
    if (vn_dtype_is_complex(terms->dtype)) add_part(terms, &terms->im, cimagl(term.value), 0);

    /* Adding a term costs no more than its own size, which matters for those that underflow. */
    const bool is_live =
        size + radius > 16 * p->tiny || (size > 0 && radius == 0 && !terms->products);
    const long double lost = is_live || size + radius == 0 ? 0 : size + radius + p->tiny;
    terms->live += is_live;
    terms->below += term.below + lost;
    terms->above += term.above + lost;
}

/* Exact real factors whose products fit a double, which is nearly all of a large product. */
static int64_t add_plain_products(vn_terms *terms, const vn_cell *x, const vn_cell *y,
                                  int64_t count) {
    if (vn_dtype_is_complex(terms->dtype) || terms->dtype == VN_FLOAT64) return 0;
    double total = 0, lost = 0, sizes = 0;
    int64_t live = 0, done = 0;
    bool fractional = false;
    for (; done < count && !x[done].computed && !y[done].computed; done++) {
        const double term = (double)creall(x[done].value) * (double)creall(y[done].value),
                     size = fabs(term);
        if (!(size < INFINITY)) break;
        const double sum = total + term, added = sum - total;
        lost += (total - (sum - added)) + (term - added);
        total = sum;
        sizes += size;
        live += size != 0;
        fractional |= size + 0x1p52 - 0x1p52 != size;
    }
    if (done == 0) return 0;
    vn_wide_sum_add(&terms->re, total);
    vn_wide_sum_add(&terms->re, lost);
    terms->rising += ((long double)sizes + total) / 2;
    terms->falling += ((long double)sizes - total) / 2;
    terms->count += done;
    terms->live += live;
    terms->fractional |= fractional;
    return done;
}

void vn_terms_add_products(vn_terms *terms, const vn_cell *x, const vn_cell *y, int64_t count) {
    terms->products = true;
    for (int64_t i = add_plain_products(terms, x, y, count); i < count; i++) {
        vn_cell term = {0};
        vn_wide_apply(VN_MAP_multiply, terms->dtype, x[i].value, y[i].value, &term.value);
        const long double rx = vn_cell_radius(x[i]), ry = vn_cell_radius(y[i]);
        const long double radius =
            (ry > 0 ? cabsl(x[i].value) * ry : 0) + (rx > 0 ? (cabsl(y[i].value) + ry) * rx : 0);
        /* An infinity times what may be zero, or times an infinity's other part, may be NaN. */
        const bool finite = isfinite(creall(term.value)) && isfinite(cimagl(term.value));
        if (finite) {
            term.below = term.above = radius;
        } else if (vn_dtype_is_complex(terms->dtype) || (rx > 0 && rx >= cabsl(x[i].value)) ||
                   (ry > 0 && ry >= cabsl(y[i].value))) {
            term = vn_cell_free(term.value);
        }
        terms->is_free |= isinf(rx) || isinf(ry);
        terms->is_spoilt |=
            vn_cell_spoils(x[i], terms->dtype) || vn_cell_spoils(y[i], terms->dtype);
        vn_terms_add(terms, term);
    }
}

static vn_cell total(const vn_terms *terms, int64_t roundings, bool may_be_exact) {
    const vn_precision *p = &terms->precision;
    const bool is_complex = vn_dtype_is_complex(terms->dtype);
    const vn_wide value = vn_wide_of(vn_wide_sum_value(&terms->re), vn_wide_sum_value(&terms->im));
    if (terms->is_spoilt) return vn_cell_spoilt(value, false);
    if (terms->has_nan && !terms->is_free && !is_complex) return (vn_cell){value, 0, 0, true, true};
    const long double sizes = terms->rising + terms->falling;
    /* A complex product is two products and a sum, and its parts may cancel. */
    if (is_complex && terms->products) roundings = 2 * roundings + 2;
    const long double share =
        vn_roundings((long double)roundings, vn_dtype_arithmetic(terms->dtype));
    const bool exact = (may_be_exact && !terms->fractional && sizes * p->unit <= 1 &&
                        !(is_complex && terms->products)) ||
                       (roundings <= 1 && !terms->products);
    const long double underflow =
        terms->products ? (long double)terms->live * p->tiny * (1 + is_complex) : 0;
    const long double own = exact ? 0 : share * sizes + underflow;
    const long double peak = (is_complex ? sizes : fmaxl(terms->rising, terms->falling)) + own;
    if (terms->is_free || (peak > p->largest && !terms->out_of_range)) return vn_cell_free(value);
    if (!isfinite(creall(value)) || !isfinite(cimagl(value))) {
        return is_complex ? vn_cell_free(value) : (vn_cell){value, 0, 0, true, true};
    }
    return (vn_cell){value, terms->below + own, terms->above + own, true, true};
}

vn_cell vn_terms_sum(const vn_terms *terms) { return total(terms, terms->live, true); }

/* A mean may be kept as it runs (Welford), and then rounds at every term, zero or not. */
vn_cell vn_terms_mean(const vn_terms *terms) {
    vn_cell mean = total(terms, terms->count == 1 ? 1 : terms->count + 2, false);
    const long double count = (long double)terms->count;
    mean.value = vn_wide_of(vn_wide_divide(creall(mean.value), count),
                            vn_wide_divide(cimagl(mean.value), count));
    if (vn_cell_is_point(mean) || vn_cell_is_free(mean)) return mean;
    mean.below = mean.below / count + count * terms->precision.tiny;
    mean.above = mean.above / count + count * terms->precision.tiny;
    return mean;
}
