/* The reference of the special functions, and of the exact ops on the bits of a real number. */
#ifndef VN_REFERENCE_FUNCTIONS_H
#define VN_REFERENCE_FUNCTIONS_H

#include "reference/cell.h"

/* functions.c */

/* Whether vn_function_cell is the rule for this op. */
bool vn_reference_has_function(vn_map_id map);
vn_cell vn_function_cell(vn_map_id map, vn_dtype dtype, const vn_cell *operands);

/* functions_special.c */

long double vn_wide_erfcx(long double x);
long double vn_wide_ndtr(long double x);
long double vn_wide_erfinv(long double y);
long double vn_wide_ndtri(long double p);

/* Of order 0 or 1, and times exp(-|x|). */
long double vn_wide_scaled_bessel(long double x, int order);

long double vn_wide_hurwitz_zeta(long double s, long double q);
long double vn_wide_riemann_zeta(long double s);

/* functions_incomplete.c */

long double vn_wide_gamma_tail(long double a, long double x, bool upper);
long double vn_wide_betainc(long double a, long double b, long double x);

#endif
