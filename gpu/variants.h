/* The catalogue of kernels. Only a variant that it lists can be launched, so compiling the whole
 * catalogue covers everything that a GPU will ever be given. Needs no CUDA header. */
#ifndef VN_GPU_VARIANTS_H
#define VN_GPU_VARIANTS_H

#include "compare/task.h"
#include "kernels/arguments.h"
#include "tensor/task.h"

/* Beside each family, the fields that it uses; the others are 0. A carrier is the dtype that stands
 * for all of its size. The families that use only `from` are declared beside their code, with
 * VN_FAMILY of kernels/base.cuh. */
typedef enum vn_family {
    VN_FAMILY_FORMULA, /* map, from, wide */
    VN_FAMILY_CAST,    /* from, to, wide */
    VN_FAMILY_WHERE,   /* from (a carrier), wide */
    VN_FAMILY_COPY,    /* from (a carrier), wide */
    VN_FAMILY_SCALE,   /* from, wide */
    VN_FAMILY_TILE,    /* from (a carrier), to (int32 or int64, for offsets in a tile), wide */
    VN_FAMILY_REDUCE,  /* map, from, to */
    VN_FAMILY_COMPARE, /* with a screen: wide, from (floating or a carrier) */
    VN_FAMILY_SCAN,    /* from (uint64 or float64) */
#define VN_FAMILY(header, ID, ...) VN_FAMILY_##ID,
#include "families.def"
    VN_FAMILY_COUNT,
} vn_family;

typedef struct vn_variant {
    vn_family family;
    vn_map_id map;
    vn_dtype from, to;
    bool wide; /* moves packs of several elements; of a scan, takes a block for each line */
} vn_variant;

/* Variants are numbered, with gaps, below this. */
enum { VN_VARIANT_LIMIT = VN_FAMILY_COUNT * VN_MAP_COUNT * VN_DTYPE_COUNT * VN_DTYPE_COUNT * 2 };

int vn_variant_number(vn_variant v);
vn_variant vn_variant_at(int number);
bool vn_variant_exists(vn_variant v);

vn_dtype vn_carrier(int64_t size);

/* Byte floats have few kernels: other casts pass through this dtype, which holds the value exactly.
 * It is one of the two when the cast has a kernel of its own. */
vn_dtype vn_cast_stepping_stone(vn_dtype from, vn_dtype to);

/* For the elementwise families: the size of the widest operand or result. */
int64_t vn_variant_widest(vn_variant v);

typedef struct vn_variant_text {
    const char *header; /* the file that defines its template */
    char name[128];     /* of its entry point */
    char definition[384];
} vn_variant_text;

void vn_variant_describe(vn_variant v, vn_variant_text *out);

#endif
