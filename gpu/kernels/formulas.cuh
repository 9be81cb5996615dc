/* The formulas of formulas/elementwise.def, as `evaluate<map, operand dtype, result dtype>(x, y,
 * z)`. */
#ifndef VN_GPU_KERNELS_FORMULAS_CUH
#define VN_GPU_KERNELS_FORMULAS_CUH

#include "kernels/elements.cuh"

/* It needs what the header above defines. */
#include "formulas/double.h"

#define VN_MAP(name, ...)                                                                          \
    struct map_##name {};
#include "formulas/elementwise.def"

#define FN(name) name
#define FORMULA(name, formula)                                                                     \
    VN_FORMULA auto apply(map_##name, [[maybe_unused]] value x, [[maybe_unused]] value y,          \
                          [[maybe_unused]] value z) {                                              \
        return formula;                                                                            \
    }

template <class T> struct bool_formulas {
    using value = T;
#define VN_ON_BOOL FORMULA
#include "formulas/elementwise.def"
};

template <class T> struct integer_formulas {
    using value = T;
    using U = word<sizeof(T) == 8 ? 8 : 4>;
#include "formulas/integer.inc"
#define VN_ON_INTEGER FORMULA
#include "formulas/elementwise.def"
};

template <class T> struct float_formulas {
    using value = T;
#define MATH(name) name##f
#include "formulas/real.inc"
#define VN_ON_REAL FORMULA
#include "formulas/elementwise.def"
#undef MATH
};

/* C++ overloads libm, and would not know which to call for MATH(atan2)(0, x). */
#define MATH(name) [](auto... operands) { return name((double)operands...); }

template <class T> struct double_formulas {
    using value = T;
#include "formulas/real.inc"
#define VN_ON_REAL FORMULA
#include "formulas/elementwise.def"
};

template <class T> struct complex_formulas {
    using value = vn_complex;
#define VN_ON_COMPLEX FORMULA
#include "formulas/elementwise.def"
};

template <class Map, vn_dtype D>
VN_FORMULA auto formula_value(stored<D> x, stored<D> y, stored<D> z) {
    using T = part<D>;
    const T a = real_part<D>(x), b = real_part<D>(y), c = real_part<D>(z);
    if constexpr (D == VN_BOOL) {
        return bool_formulas<T>::apply(Map(), a, b, c);
    } else if constexpr (!dtype_is_floating(D)) {
        return integer_formulas<T>::apply(Map(), a, b, c);
    } else if constexpr (!dtype_is_complex(D) && sizeof(T) == sizeof(float)) {
        return float_formulas<T>::apply(Map(), a, b, c);
    } else if constexpr (D == VN_FLOAT64) {
        return double_formulas<T>::apply(Map(), a, b, c);
    } else {
        return complex_formulas<T>::apply(Map(), complex_of(a, x.at[1]), complex_of(b, y.at[1]),
                                          complex_of(c, z.at[1]));
    }
}

template <class Map, vn_dtype D, vn_dtype RESULT>
VN_FORMULA stored<RESULT> evaluate(stored<D> x, stored<D> y, stored<D> z = {}) {
    const auto value = formula_value<Map, D>(x, y, z);
    if constexpr (dtype_is_complex(RESULT)) {
        return {{(part<RESULT>)value.re, (part<RESULT>)value.im}};
    } else if constexpr (traits_of(RESULT).is_narrow) {
        return convert<RESULT, VN_FLOAT32>((float)value);
    } else {
        return (stored<RESULT>)value;
    }
}

#endif
