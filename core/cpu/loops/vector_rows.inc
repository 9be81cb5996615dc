/* Applies VECTOR(name, ...) to each vector kernel for the real type of WIDTH bits, then undefines
 * it. */
#if WIDTH == 32
#define VN_OWN32 VECTOR
#define VN_SLEEF32 VECTOR
#else
#define VN_SLEEF64 VECTOR
#endif
#include "cpu/loops/vector.def"
#undef VECTOR
