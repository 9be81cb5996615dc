/* Helpers that formulas of every precision share, all in double. The includer defines VN_FORMULA
 * (the function qualifiers) and provides libm, memcpy and the fixed-width integers. This file and
 * those that it gathers are valid as both C11 and CUDA C++. */
#ifndef VN_FORMULAS_DOUBLE_H
#define VN_FORMULAS_DOUBLE_H

/* For a helper that is too large to be worth a copy in every loop. */
#ifdef __CUDACC_RTC__
#define VN_ROUTINE static __device__ __noinline__
#else
#define VN_ROUTINE static __attribute__((noinline, unused))
#endif

#include "formulas/bessel.h"
#include "formulas/complex_exponential.h"
#include "formulas/complex_inverse.h"
#include "formulas/gamma.h"
#include "formulas/incomplete.h"
#include "formulas/log_add_exp.h"
#include "formulas/zeta.h"

#endif
