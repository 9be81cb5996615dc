/* How each dtype is stored, and the conversions of `astype`. */
#ifndef VN_GPU_KERNELS_ELEMENTS_CUH
#define VN_GPU_KERNELS_ELEMENTS_CUH

#include "kernels/base.cuh"

template <class Stored, class Value, bool IS_COMPLEX> struct stored_as {
    using stored = Stored;
    using part = Value; /* holds the value, or its real part */
};

template <class Stored, class Value> struct stored_as<Stored, Value, true> {
    using stored = pack<Stored, 2>;
    using part = Value;
};

template <vn_dtype D> struct element;
#define VN_DTYPE(ID, name, KIND, Stored, Value, ...)                                               \
    template <> struct element<VN_##ID> : stored_as<Stored, Value, dtype_is_complex(VN_##ID)> {};
#include "formulas/dtypes.def"

template <vn_dtype D> using stored = typename element<D>::stored;
template <vn_dtype D> using part = typename element<D>::part;

/* The portable conversions would cost more than the memory traffic. These instructions give the
 * same values; only a NaN's payload may differ. They need not keep its sign, so that is copied. */
#ifdef __CUDA_ARCH__
VN_FORMULA float widen_float16(uint16_t bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return float_of_bits((bits_of_float(x) & 0x7fffffffU) | (bits & 0x8000U) << 16);
}

VN_FORMULA uint16_t narrow_to_float16(float x) {
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return (uint16_t)((bits & 0x7fffU) | (bits_of_float(x) >> 16 & 0x8000U));
}
#else
VN_FORMULA float widen_float16(uint16_t bits) { return float_of_float16(bits); }
VN_FORMULA uint16_t narrow_to_float16(float x) { return float16_of_float(x); }
#endif

template <vn_dtype D> VN_FORMULA part<D> real_part(stored<D> x) {
    if constexpr (D == VN_FLOAT16) {
        return widen_float16(x);
    } else if constexpr (traits_of(D).is_narrow) {
        return float_of_narrow(x, D);
    } else if constexpr (dtype_is_complex(D)) {
        return x.at[0];
    } else {
        return x;
    }
}

template <vn_dtype D> VN_FORMULA part<D> imaginary_part(stored<D> x) {
    if constexpr (dtype_is_complex(D)) {
        return x.at[1];
    } else {
        return 0;
    }
}

/* A float that rounds to a narrow dtype as the value itself would. */
template <vn_dtype D> VN_FORMULA float odd_float(part<D> x) {
    if constexpr (D == VN_INT64) {
        return odd_float_of_double(odd_double_of_signed(x));
    } else if constexpr (D == VN_UINT64) {
        return odd_float_of_double(odd_double_of_unsigned(x));
    } else if constexpr (traits_of(D).precision > traits_of(VN_FLOAT32).precision) {
        return odd_float_of_double((double)x);
    } else {
        return (float)x;
    }
}

/* `highest` is either exact in Real or rounds up, past the range. */
template <vn_dtype TO, class Real> VN_FORMULA stored<TO> saturate(Real x) {
    using Integer = stored<TO>;
    constexpr Integer highest = (Integer)(~(uint64_t)0 >> (64 - traits_of(TO).precision));
    constexpr Integer lowest = (Integer)~highest;
    if (x != x) return 0;
    return x <= (Real)lowest ? lowest : x >= (Real)highest ? highest : (Integer)x;
}

template <vn_dtype TO, vn_dtype FROM> VN_FORMULA stored<TO> convert(stored<FROM> from) {
    const part<FROM> x = real_part<FROM>(from);
    if constexpr (TO == VN_BOOL) {
        return (x != 0) | (imaginary_part<FROM>(from) != 0);
    } else if constexpr (!dtype_is_floating(TO) && dtype_is_floating(FROM)) {
        return saturate<TO>(x);
    } else if constexpr (TO == VN_FLOAT16) {
        return narrow_to_float16(odd_float<FROM>(x));
    } else if constexpr (traits_of(TO).is_narrow) {
        return (stored<TO>)narrow_of_float(odd_float<FROM>(x), TO);
    } else if constexpr (dtype_is_complex(TO)) {
        return {{(part<TO>)x, (part<TO>)imaginary_part<FROM>(from)}};
    } else {
        return (stored<TO>)x;
    }
}

#endif
