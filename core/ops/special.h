/* The derivatives of special functions that are too long for their rows. Each is float64. */
#ifndef VN_OPS_SPECIAL_H
#define VN_OPS_SPECIAL_H

#include "ops/scope.h"

vn_tensor *vn_erfcx_slope(vn_scope *s, vn_tensor *x);

/* With respect to the operand of that number, from 0. */
vn_tensor *vn_gammainc_slope(vn_scope *s, vn_tensor *a, vn_tensor *x, int operand);
vn_tensor *vn_betainc_slope(vn_scope *s, vn_tensor *a, vn_tensor *b, vn_tensor *x, int operand);

/* With respect to x. A NULL q stands for Riemann's function. */
vn_tensor *vn_zeta_slope(vn_scope *s, vn_tensor *x, vn_tensor *q);

#endif
