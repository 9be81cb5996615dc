/* The values and bounds of the ops that functions.h covers. An op is evaluated at the corners of
 * its operands' intervals, and is then allowed the error of a sound implementation. */
#include "reference/functions.h"

#include <mpfr.h>

#include "reference/cell.h"

typedef struct function {
    bool is_listed;
    int ulps;      /* allowed in the arithmetic dtype beyond those of an elementary function */
    bool is_exact; /* allowed nothing: it is correctly rounded */
    bool jumps;    /* is constant between its jumps */
    bool turns;    /* has extremes away from zero */
    bool rescales; /* sound methods round a multiple of an operand, so each counts as rounded */
} function;

static const function functions[VN_MAP_COUNT] = {
    [VN_MAP_fmin] = {true, .is_exact = true},
    [VN_MAP_fmax] = {true, .is_exact = true},
    [VN_MAP_fmod] = {true, .is_exact = true},
    [VN_MAP_fma] = {true, .is_exact = true},
    [VN_MAP_scale] = {true, .is_exact = true},
    [VN_MAP_exponent] = {true, .is_exact = true, .jumps = true},
    [VN_MAP_gamma] = {true, 10, .turns = true},
    [VN_MAP_digamma] = {true, 4},
    [VN_MAP_gammainc] = {true, 64, .rescales = true},
    [VN_MAP_gammaincc] = {true, 64, .rescales = true},
    [VN_MAP_betainc] = {true, 64, .rescales = true},
    [VN_MAP_erfinv] = {true, 6},
    [VN_MAP_erfcx] = {true, 6, .rescales = true},
    [VN_MAP_ndtr] = {true, 4, .rescales = true},
    [VN_MAP_ndtri] = {true, 6},
    [VN_MAP_i0] = {true, 12},
    [VN_MAP_i0e] = {true, 12},
    [VN_MAP_i1] = {true, 12},
    [VN_MAP_i1e] = {true, 12, .turns = true},
    [VN_MAP_xlogy] = {true, 2},
    [VN_MAP_xlog1py] = {true, 2},
    [VN_MAP_riemann_zeta] = {true, 48, .turns = true, .rescales = true},
    [VN_MAP_hurwitz_zeta] = {true, 16, .rescales = true},
};

bool vn_reference_has_function(vn_map_id map) { return functions[map].is_listed; }

/* Rounded to odd, so that a later rounding to a dtype is the correct one. */
static long double fused(const long double *x) {
    MPFR_DECL_INIT(a, LDBL_MANT_DIG);
    MPFR_DECL_INIT(b, LDBL_MANT_DIG);
    MPFR_DECL_INIT(c, LDBL_MANT_DIG);
    mpfr_set_ld(a, x[0], MPFR_RNDN);
    mpfr_set_ld(b, x[1], MPFR_RNDN);
    mpfr_set_ld(c, x[2], MPFR_RNDN);
    if (mpfr_fma(a, a, b, c, MPFR_RNDZ) != 0 && mpfr_min_prec(a) < LDBL_MANT_DIG) {
        (mpfr_signbit(a) ? mpfr_nextbelow : mpfr_nextabove)(a);
    }
    return mpfr_get_ld(a, MPFR_RNDN);
}

static long double chosen(long double x, long double y, bool larger) {
    if (isunordered(x, y)) return isnan(x) ? y : x;
    return (x == y ? !signbit(x) : x > y) == larger ? x : y;
}

static long double bessel(long double x, int order) {
    return isinf(x) ? (order ? x : INFINITY) : vn_wide_scaled_bessel(x, order) * expl(fabsl(x));
}

static long double evaluate(vn_map_id map, vn_dtype dtype, const long double *x) {
    enum { PAST_ANY_EXPONENT = 5000 };
    switch (map) {
    case VN_MAP_fmin: return chosen(x[0], x[1], false);
    case VN_MAP_fmax: return chosen(x[0], x[1], true);
    case VN_MAP_fmod:
        return vn_dtype_is_floating(dtype) ? fmodl(x[0], x[1])
               : x[1] == 0                 ? 0
                                           : fmodl(x[0], x[1]) + 0;
    case VN_MAP_fma: return fused(x);
    case VN_MAP_scale:
        return ldexpl(x[0], (int)fmaxl(fminl(x[1], PAST_ANY_EXPONENT), -PAST_ANY_EXPONENT));
    case VN_MAP_exponent: return x[0] != 0 && isfinite(x[0]) ? logbl(x[0]) + 1 : 0;
    case VN_MAP_gamma: return tgammal(x[0]);
    case VN_MAP_digamma: return vn_wide_polygamma(x[0], 0);
    case VN_MAP_gammainc: return vn_wide_gamma_tail(x[0], x[1], false);
    case VN_MAP_gammaincc: return vn_wide_gamma_tail(x[0], x[1], true);
    case VN_MAP_betainc: return vn_wide_betainc(x[0], x[1], x[2]);
    case VN_MAP_erfinv: return vn_wide_erfinv(x[0]);
    case VN_MAP_erfcx: return vn_wide_erfcx(x[0]);
    case VN_MAP_ndtr: return vn_wide_ndtr(x[0]);
    case VN_MAP_ndtri: return vn_wide_ndtri(x[0]);
    case VN_MAP_i0: return bessel(x[0], 0);
    case VN_MAP_i0e: return vn_wide_scaled_bessel(x[0], 0);
    case VN_MAP_i1: return bessel(x[0], 1);
    case VN_MAP_i1e: return vn_wide_scaled_bessel(x[0], 1);
    case VN_MAP_xlogy: return x[0] == 0 && !isnan(x[1]) ? 0 : x[0] * logl(x[1]);
    case VN_MAP_xlog1py: return x[0] == 0 && !isnan(x[1]) ? 0 : x[0] * log1pl(x[1]);
    case VN_MAP_riemann_zeta: return vn_wide_riemann_zeta(x[0]);
    default: return vn_wide_hurwitz_zeta(x[0], x[1]);
    }
}

/* One element's work. */
typedef struct call {
    vn_map_id map;
    vn_dtype dtype;
    int arity;
    long double ulps; /* of an elementary function */
    vn_cell operands[VN_MAX_ARITY];
    long double values[VN_MAX_ARITY], result;
} call;

static bool spans_pole_of_gamma(vn_cell x) {
    return !vn_cell_is_point(x) && ceill(vn_cell_low(x)) <= fminl(vn_cell_high(x), 0);
}

/* Whether a pole, a jump or a whole turn may lie between the corners. */
static bool hides_a_break(const call *c) {
    const vn_cell x = c->operands[0], y = c->operands[1];
    if (functions[c->map].turns && vn_cell_radius(x) > 0.25L && vn_cell_low(x) < 2) return true;
    switch (c->map) {
    case VN_MAP_gamma:
    case VN_MAP_digamma: return spans_pole_of_gamma(x);
    case VN_MAP_riemann_zeta:
        return !vn_cell_is_point(x) && vn_cell_low(x) <= 1 && vn_cell_high(x) >= 1;
    case VN_MAP_hurwitz_zeta: return !vn_cell_is_point(y) && vn_cell_low(y) <= 0;
    case VN_MAP_fmod: {
        if (vn_cell_is_point(x) && vn_cell_is_point(y)) return false;
        const long double least = fabsl(c->values[1]) - vn_cell_radius(y);
        const long double size = fabsl(c->values[0]),
                          most = fabsl(c->values[1]) + vn_cell_radius(y);
        return !(least > 0) || truncl((size + vn_cell_radius(x)) / least) !=
                                   truncl((size - vn_cell_radius(x)) / most);
    }
    default: return false;
    }
}

static vn_cell over_corners(const call *c) {
    long double low = c->result, high = c->result;
    unsigned wide = 0;
    for (int i = 0; i < c->arity; i++) wide |= (unsigned)!vn_cell_is_point(c->operands[i]) << i;
    for (unsigned corner = 0; wide && corner <= wide; corner++) {
        if (corner & ~wide) continue;
        long double at[VN_MAX_ARITY] = {0};
        for (int i = 0; i < c->arity; i++) {
            at[i] = corner >> i & 1 ? vn_cell_high(c->operands[i]) : vn_cell_low(c->operands[i]);
        }
        const long double there = evaluate(c->map, c->dtype, at);
        if (isnan(there) != isnan(c->result)) return vn_cell_unconstrained(c->result);
        low = fminl(low, there);
        high = fmaxl(high, there);
    }
    if (vn_cell_low(c->operands[0]) < 0 && vn_cell_high(c->operands[0]) > 0) {
        if (c->map == VN_MAP_i0) low = 1;
        if (c->map == VN_MAP_i0e) high = 1;
    }
    vn_cell out = vn_cell_between(c->result, low, high);
    if (functions[c->map].turns) out.below = out.above = vn_cell_radius(out);
    return out;
}

/* How far the result moves if the operands, but for exact landmarks, are off by two roundings. */
static long double sensitivity(const call *c, vn_dtype arithmetic) {
    long double total = 0;
    for (int i = 0; i < c->arity; i++) {
        long double at[VN_MAX_ARITY] = {c->values[0], c->values[1], c->values[2]};
        const bool is_whole_power = c->map == VN_MAP_riemann_zeta && at[i] == rintl(at[i]);
        if (at[i] == 0 || at[i] == 1 || isinf(at[i]) || is_whole_power) continue;
        at[i] *= 1 - 2 * vn_precision_of(arithmetic).unit;
        const long double moved = fabsl(evaluate(c->map, c->dtype, at) - c->result);
        if (isfinite(moved)) total += moved;
    }
    return total;
}

/* The size by which a sound method's error is measured. It exceeds the result where terms cancel,
 * and where the result is the exponential of a rounded logarithm. */
static long double error_scale(const call *c) {
    const long double size = fabsl(c->result), x = c->values[0], y = c->values[1];
    switch (c->map) {
    case VN_MAP_digamma: return size + 2 + log1pl(fabsl(x));
    case VN_MAP_gammainc:
    case VN_MAP_gammaincc:
    case VN_MAP_betainc: return size > 0 ? size * (1 - logl(size) / 8) : 0;
    case VN_MAP_hurwitz_zeta: return y < 0 ? size + powl(fabsl(y - rintl(y)), -x) : size;
    default: return size;
    }
}

/* The remainder has the sign of the dividend, and is smaller than the divisor. */
static vn_cell across_fmod_jump(const call *c) {
    const vn_cell x = c->operands[0], y = c->operands[1];
    const long double size = fabsl(c->values[1]), most = size + vn_cell_radius(y);
    if (!(size > vn_cell_radius(y))) return vn_cell_unconstrained(c->result);
    vn_cell out =
        vn_cell_between(c->result, vn_cell_low(x) < 0 ? -most : 0, vn_cell_high(x) > 0 ? most : 0);
    out.computed = out.open_zero = true;
    out.notes = VN_NOTE_JUMPED;
    return out;
}

static vn_cell apply(call *c) {
    const function *f = &functions[c->map];
    bool is_unconstrained = false, computed = false, open_zero = false;
    for (int i = 0; i < c->arity; i++) {
        const vn_cell x = c->operands[i];
        c->values[i] = creall(x.value);
        is_unconstrained |= vn_cell_is_unconstrained(x) ||
                            (!vn_dtype_is_floating(c->dtype) && !vn_cell_is_point(x));
        computed |= x.computed;
        open_zero |= x.open_zero;
        if (vn_dtype_is_floating(c->dtype)) c->operands[i] = vn_cell_rounded(x, c->dtype);
    }
    c->result = evaluate(c->map, c->dtype, c->values);
    if (!vn_dtype_is_floating(c->dtype) && !is_unconstrained) return (vn_cell){c->result};
    if (is_unconstrained) return vn_cell_unconstrained(c->result);
    if (hides_a_break(c))
        return c->map == VN_MAP_fmod ? across_fmod_jump(c) : vn_cell_unconstrained(c->result);
    vn_cell out = over_corners(c);
    if (vn_cell_is_unconstrained(out)) return vn_cell_unconstrained(c->result);
    if (f->jumps) out = vn_cell_stepping(c->result, vn_cell_low(out), vn_cell_high(out));
    if (!f->is_exact && isfinite(c->result)) {
        const vn_dtype arithmetic = vn_dtype_arithmetic(c->dtype);
        const long double scale = fminl(error_scale(c), LDBL_MAX), reach = vn_cell_radius(out);
        long double more =
            c->ulps * vn_wide_ulp(fminl(fabsl(c->result) + reach, LDBL_MAX), c->dtype) +
            f->ulps * vn_wide_ulp(scale, arithmetic);
        if (f->rescales) more += sensitivity(c, arithmetic);
        out.below += more;
        out.above += more;
    }
    /* All of the interval overflows, and so wide a radius could not be stored. */
    if (vn_cell_radius(out) > DBL_MAX && vn_cell_radius(out) < fabsl(c->result) / 2)
        out.below = out.above = 0;
    const bool picks = c->map == VN_MAP_fmin || c->map == VN_MAP_fmax;
    out.computed = computed || !picks;
    out.open_zero =
        open_zero || computed || !f->is_exact || (picks && c->values[0] == c->values[1]);
    return out;
}

__attribute__((noinline)) vn_cell vn_function_cell(vn_map_id map, vn_dtype dtype,
                                                   const vn_cell *operands) {
    call c = {map, dtype, vn_maps[map].arity, vn_model.ulps};
    for (int i = 0; i < c.arity; i++) c.operands[i] = operands[i];
    return apply(&c);
}
