/* Facts about dtypes and about the process. */
#include <time.h>

#include "glue.h"

/* Takes dtypes, tensors and weak values. */
static int result_type(lua_State *L) {
    const int count = lua_gettop(L);
    if (count == 0) vnl_raise(L, VN_ERROR_TYPE, "it needs a dtype, a tensor or a number");
    vn_tensor **operands = lua_newuserdatauv(L, (size_t)count * sizeof(vn_tensor *), 0);
    for (int i = 0; i < count; i++) {
        if (lua_type(L, i + 1) != LUA_TSTRING) {
            operands[i] = vnl_to_tensor(L, i + 1);
            continue;
        }
        const vn_dtype dtype = vnl_check_dtype(L, i + 1);
        vn_tensor **stand_in = vnl_push_handle(L);
        VNL_RUN(L, vn_tensor_placeholder(dtype, &(vn_shape){0}, stand_in, &err));
        operands[i] = *stand_in;
    }
    lua_pushstring(L, vn_dtype_describe(vn_result_type(operands, count))->name);
    return 1;
}

static void push_dtypes(lua_State *L) {
    static const char *const kinds[] = {"bool", "signed", "unsigned", "real", "complex"};
    lua_newtable(L);
    for (vn_dtype dtype = 0; dtype < VN_DTYPE_COUNT; dtype++) {
        const vn_dtype_info *info = vn_dtype_describe(dtype);
        lua_newtable(L);
        vnl_set_text(L, "name", info->name);
        vnl_set_text(L, "kind", kinds[info->kind]);
        vnl_set_text(L, "part", vn_dtype_describe(info->part)->name);
        vnl_set_integer(L, "size", (int64_t)info->size);
        vnl_set_integer(L, "precision", info->precision);
        vnl_set_integer(L, "max_exponent", info->max_exponent);
        vnl_set_integer(L, "min_exponent", info->min_exponent);
        vnl_set_integer(L, "bits", info->bits);
        vnl_set_number(L, "largest", info->largest);
        vnl_set_text(L, "arithmetic", vn_dtype_describe(info->arithmetic)->name);
        vnl_set_flag(L, "has_zero", info->has_zero);
        vnl_set_flag(L, "has_negative_zero", info->has_negative_zero);
        vnl_set_flag(L, "has_nan", info->has_nan);
        vnl_set_flag(L, "has_infinity", info->has_infinity);
        lua_rawseti(L, -2, dtype + 1);
    }
}

static vn_runtime_info describe_runtime(lua_State *L) {
    vn_runtime_info info;
    VNL_RUN(L, vn_runtime_describe(&info, &err));
    return info;
}

static int runtime(lua_State *L) {
    const vn_runtime_info info = describe_runtime(L);
    lua_newtable(L);
    vnl_set_text(L, "isa", info.isa);
    vnl_set_text(L, "blas", info.blas);
    vnl_set_text(L, "blas_kernels", info.blas_kernels);
    vnl_set_text(L, "fftw", info.fftw);
    vnl_set_text(L, "lua", LUA_RELEASE);
    vnl_set_integer(L, "threads", info.threads);
    lua_newtable(L);
    for (int i = 0; info.isas[i]; i++) {
        lua_pushstring(L, info.isas[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "isas");
    return 1;
}

static int is_built_with_cuda(lua_State *L) {
    vnl_check_count(L, 0);
    lua_pushboolean(L, describe_runtime(L).built_with_cuda);
    return 1;
}

static int devices(lua_State *L) {
    vnl_check_count(L, 0);
    lua_newtable(L);
    for (int i = 0; vn_device_at(i); i++) {
        lua_pushstring(L, vn_device_at(i));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int trim_devices(lua_State *L) {
    (void)L;
    vn_trim_devices();
    return 0;
}

static int synchronize(lua_State *L) {
    vnl_check_count(L, 0);
    VNL_RUN(L, vn_synchronize(&err));
    return 0;
}

/* Returns the number that it replaces. */
static int set_threads(lua_State *L) {
    vnl_check_count(L, 1);
    const int64_t count = vnl_check_integer(L, 1, "the number of threads");
    lua_pushinteger(L, describe_runtime(L).threads);
    VNL_RUN(L, vn_set_threads(count, &err));
    return 1;
}

static int memory(lua_State *L) {
    vnl_check_count(L, 0);
    const vn_memory_usage usage = vn_memory();
    lua_createtable(L, 0, 4);
    vnl_set_integer(L, "host", usage.host);
    vnl_set_integer(L, "device", usage.device);
    vnl_set_integer(L, "pooled", usage.pooled);
    vnl_set_integer(L, "tensors", usage.tensors);
    return 1;
}

static int clock_seconds(lua_State *L) {
    vnl_check_count(L, 0);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    lua_pushnumber(L, (double)now.tv_sec + (double)now.tv_nsec * 1e-9);
    return 1;
}

void vnl_open_facts(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"result_type", result_type}, {"is_built_with_cuda", is_built_with_cuda},
        {"devices", devices},         {"synchronize", synchronize},
        {"set_threads", set_threads}, {"memory", memory},
        {"clock", clock_seconds},     {NULL, NULL},
    };
    vnl_register(L, VNL_PUBLIC, functions);
    vnl_register(L, VNL_INTERNAL,
                 (luaL_Reg[]){{"runtime", runtime}, {"trim_devices", trim_devices}, {0}});
    lua_pushstring(L, describe_runtime(L).version);
    lua_setfield(L, VNL_PUBLIC, "version");
    push_dtypes(L);
    lua_setfield(L, VNL_INTERNAL, "dtypes");
}
