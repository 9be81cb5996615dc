/* How each dtype is stored, and the conversions of `astype`. */
#ifndef VN_GPU_KERNELS_ELEMENTS_CUH
#define VN_GPU_KERNELS_ELEMENTS_CUH

#include "kernels/base.cuh"

template <class Stored, class Part = Stored> struct stored_as {
    using stored = Stored;
    using part = Part; /* holds the value, or its real part */
};

template <vn_dtype D> struct element;
template <> struct element<VN_BOOL> : stored_as<uint8_t> {};
template <> struct element<VN_INT8> : stored_as<int8_t> {};
template <> struct element<VN_INT16> : stored_as<int16_t> {};
template <> struct element<VN_INT32> : stored_as<int32_t> {};
template <> struct element<VN_INT64> : stored_as<int64_t> {};
template <> struct element<VN_UINT8> : stored_as<uint8_t> {};
template <> struct element<VN_UINT16> : stored_as<uint16_t> {};
template <> struct element<VN_UINT32> : stored_as<uint32_t> {};
template <> struct element<VN_UINT64> : stored_as<uint64_t> {};
template <> struct element<VN_FLOAT16> : stored_as<uint16_t, float> {};
template <> struct element<VN_BFLOAT16> : stored_as<uint16_t, float> {};
template <> struct element<VN_FLOAT32> : stored_as<float> {};
template <> struct element<VN_FLOAT64> : stored_as<double> {};
template <> struct element<VN_COMPLEX64> : stored_as<pack<float, 2>, float> {};
template <> struct element<VN_COMPLEX128> : stored_as<pack<double, 2>, double> {};

template <vn_dtype D> using stored = typename element<D>::stored;
template <vn_dtype D> using part = typename element<D>::part;

/* The portable conversions would cost more than the memory traffic. These instructions give the
 * same values; only a NaN's sign and payload may differ. */
#ifdef __CUDA_ARCH__
VN_FORMULA float widen_float16(uint16_t bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

VN_FORMULA uint16_t narrow_to_float16(float x) {
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}
#else
VN_FORMULA float widen_float16(uint16_t bits) { return float_of_float16(bits); }
VN_FORMULA uint16_t narrow_to_float16(float x) { return float16_of_float(x); }
#endif

template <vn_dtype D> VN_FORMULA part<D> real_part(stored<D> x) {
    if constexpr (D == VN_FLOAT16) {
        return widen_float16(x);
    } else if constexpr (D == VN_BFLOAT16) {
        return float_of_bfloat16(x);
    } else if constexpr (D >= VN_COMPLEX64) {
        return x.at[0];
    } else {
        return x;
    }
}

template <vn_dtype D> VN_FORMULA part<D> imaginary_part(stored<D> x) {
    if constexpr (D >= VN_COMPLEX64) {
        return x.at[1];
    } else {
        return 0;
    }
}

/* A float that rounds to a half type as the value itself would. */
template <vn_dtype D> VN_FORMULA float odd_float(part<D> x) {
    if constexpr (D == VN_INT64) {
        return odd_float_of_double(odd_double_of_signed(x));
    } else if constexpr (D == VN_UINT64) {
        return odd_float_of_double(odd_double_of_unsigned(x));
    } else if constexpr (D == VN_INT32 || D == VN_UINT32 || sizeof x == 8) {
        return odd_float_of_double((double)x);
    } else {
        return (float)x;
    }
}

/* `highest` is either exact in Real or rounds up, past the range. */
template <vn_dtype TO, class Real> VN_FORMULA stored<TO> saturate(Real x) {
    using Integer = stored<TO>;
    constexpr bool is_signed = TO < VN_UINT8;
    constexpr Integer highest = (Integer)(~(uint64_t)0 >> (64 - 8 * sizeof(Integer) + is_signed));
    constexpr Integer lowest = (Integer)~highest;
    if (x != x) return 0;
    return x <= (Real)lowest ? lowest : x >= (Real)highest ? highest : (Integer)x;
}

template <vn_dtype TO, vn_dtype FROM> VN_FORMULA stored<TO> convert(stored<FROM> from) {
    const part<FROM> x = real_part<FROM>(from);
    if constexpr (TO == VN_BOOL) {
        return (x != 0) | (imaginary_part<FROM>(from) != 0);
    } else if constexpr (TO < VN_FLOAT16 && FROM >= VN_FLOAT16) {
        return saturate<TO>(x);
    } else if constexpr (TO == VN_FLOAT16) {
        return narrow_to_float16(odd_float<FROM>(x));
    } else if constexpr (TO == VN_BFLOAT16) {
        return bfloat16_of_float(odd_float<FROM>(x));
    } else if constexpr (TO >= VN_COMPLEX64) {
        return {{(part<TO>)x, (part<TO>)imaginary_part<FROM>(from)}};
    } else {
        return (stored<TO>)x;
    }
}

#endif
