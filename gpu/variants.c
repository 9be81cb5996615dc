/* Which kernels exist, and the source text that instantiates each. */
#include "variants.h"

#include <stdio.h>

static const struct {
    const char *name, *header;
} families[VN_FAMILY_COUNT] = {
    [VN_FAMILY_FORMULA] = {"map", "kernels/map.cuh"},
    [VN_FAMILY_CAST] = {"cast", "kernels/map.cuh"},
    [VN_FAMILY_WHERE] = {"where", "kernels/map.cuh"},
    [VN_FAMILY_COPY] = {"copy", "kernels/map.cuh"},
    [VN_FAMILY_SCALE] = {"scale", "kernels/map.cuh"},
    [VN_FAMILY_TILE] = {"tile", "kernels/tile.cuh"},
    [VN_FAMILY_REDUCE] = {"reduce", "kernels/reduce.cuh"},
    [VN_FAMILY_COMPARE] = {"compare", "kernels/compare.cuh"},
    [VN_FAMILY_SCAN] = {"scan", "kernels/lines.cuh"},
#define VN_FAMILY(header, ID, name, ...) [VN_FAMILY_##ID] = {#name, header},
#include "families.def"
};

int vn_variant_number(vn_variant v) {
    const int kind = (int)v.family * VN_MAP_COUNT + (int)v.map;
    return ((kind * VN_DTYPE_COUNT + (int)v.from) * VN_DTYPE_COUNT + (int)v.to) * 2 + v.wide;
}

vn_variant vn_variant_at(int number) {
    const int dtypes = number / 2, kind = dtypes / VN_DTYPE_COUNT / VN_DTYPE_COUNT;
    return (vn_variant){kind / VN_MAP_COUNT, kind % VN_MAP_COUNT,
                        dtypes / VN_DTYPE_COUNT % VN_DTYPE_COUNT, dtypes % VN_DTYPE_COUNT,
                        number % 2};
}

vn_dtype vn_carrier(int64_t size) {
    return size == 16 ? VN_COMPLEX128 : vn_dtype_of(VN_KIND_UNSIGNED, (size_t)size);
}

static vn_dtype result_of(vn_variant v) {
    if (v.family == VN_FAMILY_CAST) return v.to;
    return v.family == VN_FAMILY_FORMULA ? vn_map_result_dtype(v.map, v.from) : v.from;
}

int64_t vn_variant_widest(vn_variant v) {
    return vn_max((int64_t)vn_dtype_size(v.from), (int64_t)vn_dtype_size(result_of(v)));
}

static bool formula_exists(vn_variant v) {
    if (!vn_map_has_formula(v.map, vn_dtype_kind(v.from))) return false;
    if (v.map == VN_MAP_either || v.map == VN_MAP_within) return false; /* only the reference's */
    if (v.map == VN_MAP_narrow_after || v.map == VN_MAP_narrow_fma) return v.from == VN_FLOAT32;
    switch (vn_maps[v.map].operands) {
    case VN_OPERANDS_PARTS:
    case VN_OPERANDS_FUSED:
    case VN_OPERANDS_STEPPED: return vn_dtype_size(v.from) >= 4;
    default: return !vn_dtype_is_byte_float(v.from);
    }
}

vn_dtype vn_cast_stepping_stone(vn_dtype from, vn_dtype to) {
    if (vn_dtype_is_byte_float(from)) return VN_FLOAT32;
    if (!vn_dtype_is_byte_float(to) || from == VN_INT64 || from == VN_UINT64) return from;
    return vn_dtypes[from].precision > vn_dtypes[VN_FLOAT32].precision ? VN_FLOAT64 : VN_FLOAT32;
}

static bool cast_exists(vn_variant v) {
    const vn_dtype stone = vn_cast_stepping_stone(v.from, v.to);
    return v.from != v.to && (stone == v.from || stone == v.to);
}

/* The reductions that ops ask for, and the dtype in which each combines its terms. */
static bool reduction_exists(vn_variant v) {
    if (!vn_map_has_formula(v.map, vn_dtype_kind(v.to)) || vn_dtype_is_byte_float(v.from))
        return false;
    switch (v.map) {
    case VN_MAP_add:
        if (v.to == VN_FLOAT64) return !vn_dtype_is_complex(v.from);
        return v.to == (v.from == VN_BOOL ? VN_INT64 : vn_dtype_widest(v.from));
    case VN_MAP_minimum:
    case VN_MAP_maximum: return v.to == vn_dtype_arithmetic(v.from);
    case VN_MAP_logical_and:
    case VN_MAP_logical_or: return true;
    default: return false;
    }
}

/* A declaration's condition may use `dtype`, `size` and `carries`. */
static bool is_declared(vn_family family, vn_dtype dtype) {
    const int64_t size = (int64_t)vn_dtype_size(dtype);
    const bool carries = dtype == vn_carrier(size);
    const bool declared[VN_FAMILY_COUNT] = {
#define VN_FAMILY(header, ID, name, condition, ...) [VN_FAMILY_##ID] = (condition),
#include "families.def"
    };
    return declared[family];
}

bool vn_variant_exists(vn_variant v) {
    const int64_t size = (int64_t)vn_dtype_size(v.from);
    const bool carries = v.from == vn_carrier(size), plain = v.map == 0 && v.to == 0;
    const bool packs = !v.wide || vn_variant_widest(v) < VN_PACK_BYTES;
    switch (v.family) {
    case VN_FAMILY_FORMULA: return v.to == 0 && packs && formula_exists(v);
    case VN_FAMILY_CAST: return v.map == 0 && packs && cast_exists(v);
    case VN_FAMILY_WHERE:
    case VN_FAMILY_COPY: return plain && packs && carries;
    case VN_FAMILY_SCALE:
        return plain && (v.from == VN_FLOAT32 || (v.from == VN_FLOAT64 && v.wide));
    case VN_FAMILY_TILE:
        if (v.map != 0 || !carries) return false;
        return v.wide ? v.to == VN_INT32 && size * VN_TILE_WIDTH <= VN_PACK_BYTES
                      : v.to == VN_INT32 || v.to == VN_INT64;
    case VN_FAMILY_REDUCE: return !v.wide && reduction_exists(v);
    case VN_FAMILY_COMPARE:
        return plain && (v.wide ? carries || vn_dtype_is_floating(v.from) : v.from == 0);
    case VN_FAMILY_SCAN: return plain && (v.from == VN_UINT64 || v.from == VN_FLOAT64);
    default: return plain && !v.wide && is_declared(v.family, v.from);
    }
}

#define DTYPE "vn_dtype(%d)"

static void write_rule(vn_variant v, char *out, size_t room) {
    const int from = (int)v.from, to = (int)result_of(v);
    const char *family = families[v.family].name;
    if (v.family == VN_FAMILY_FORMULA) {
        snprintf(out, room, "formula_rule<map_%s, %d, " DTYPE ", " DTYPE ">", vn_maps[v.map].name,
                 vn_maps[v.map].arity, from, to);
    } else if (v.family == VN_FAMILY_CAST) {
        snprintf(out, room, "cast_rule<" DTYPE ", " DTYPE ">", to, from);
    } else if (v.family == VN_FAMILY_SCALE) {
        snprintf(out, room, "scale_rule<" DTYPE ">", from);
    } else {
        snprintf(out, room, "%s_rule<%zu>", family, vn_dtype_size(v.from));
    }
}

static void write_type(vn_variant v, char *out, size_t room) {
    const int from = (int)v.from, size = (int)vn_dtype_size(v.from);
    if (v.family <= VN_FAMILY_SCALE) {
        char rule[128];
        write_rule(v, rule, sizeof rule);
        const int widest = (int)vn_variant_widest(v), width = v.wide ? VN_PACK_BYTES / widest : 1;
        snprintf(out, room, "map<%s, %d, %d>", rule, width, VN_MAP_PACKS(width * widest));
    } else if (v.family == VN_FAMILY_TILE) {
        snprintf(out, room, "tile<%d, %d, %s_t>", size, v.wide ? VN_TILE_WIDTH : 1,
                 vn_dtype_name(v.to));
    } else if (v.family == VN_FAMILY_REDUCE) {
        snprintf(out, room, "reduce<map_%s, " DTYPE ", " DTYPE ">", vn_maps[v.map].name, from,
                 (int)v.to);
    } else if (v.family == VN_FAMILY_COMPARE) {
        snprintf(out, room, v.wide ? "compare<screen<" DTYPE ">>" : "compare<no_screen>", from);
    } else if (v.family == VN_FAMILY_SCAN) {
        snprintf(out, room, v.wide ? "scan_%s_in_blocks" : "lines<scan_%s>", vn_dtype_name(v.from));
    } else {
        snprintf(out, room, "%s_family<" DTYPE ", %d>", families[v.family].name, from, size);
    }
}

void vn_variant_describe(vn_variant v, vn_variant_text *out) {
    const bool has_map = v.family == VN_FAMILY_FORMULA || v.family == VN_FAMILY_REDUCE;
    const bool has_from = v.family != VN_FAMILY_COMPARE || v.wide;
    const bool has_to =
        v.family == VN_FAMILY_CAST || v.family == VN_FAMILY_TILE || v.family == VN_FAMILY_REDUCE;
    out->header = families[v.family].header;
    snprintf(out->name, sizeof out->name, "vn_%s%s%s%s%s%s%s%s", families[v.family].name,
             has_map ? "_" : "", has_map ? vn_maps[v.map].name : "", has_from ? "_" : "",
             has_from ? vn_dtype_name(v.from) : "", has_to ? "_" : "",
             has_to ? vn_dtype_name(v.to) : "", v.wide ? "_wide" : "");
    char type[192];
    write_type(v, type, sizeof type);
    snprintf(out->definition, sizeof out->definition, "VN_KERNEL(%s, %s)\n", out->name, type);
}
