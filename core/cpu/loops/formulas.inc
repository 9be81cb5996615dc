/* Applies EXPAND(name, formula) to each formula for KIND, then undefines it. */
#if KIND == KIND_BOOL
#define VN_ON_BOOL EXPAND
#elif KIND == KIND_INTEGER
#define VN_ON_INTEGER EXPAND
#elif KIND == KIND_REAL
#define VN_ON_REAL EXPAND
#else
#define VN_ON_COMPLEX EXPAND
#endif
#include "formulas/elementwise.def"
#undef EXPAND
