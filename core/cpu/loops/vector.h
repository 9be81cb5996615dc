/* The vector kernels of vector.def, which take the place of the scalar formulas where they hold. */
#ifndef VN_CPU_LOOPS_VECTOR_H
#define VN_CPU_LOOPS_VECTOR_H

#include "cpu/loops/loops.h"

/* As a vn_map_loop. `formula` is the op's scalar loop, for the elements outside the domain. */
typedef void vn_vector_loop(void *out, const void *const *in, int64_t count, vn_map_loop formula);

#define VN_VECTOR(lane, name) VN_FOR_ISA(VN_JOIN(vn_vector_##name, lane))

#define VN_OWN32(name, ...) vn_vector_loop VN_VECTOR(float32, name);
#define VN_SLEEF32(name, ...) vn_vector_loop VN_VECTOR(float32, name);
#define VN_SLEEF64(name, ...) vn_vector_loop VN_VECTOR(float64, name);
#include "cpu/loops/vector.def"

#endif
