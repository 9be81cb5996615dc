/* The comparison, for vernier/compare.lua. */
#include "glue.h"

static double number_field(lua_State *L, int table, const char *key) {
    lua_getfield(L, table, key);
    const double value = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return value;
}

static bool flag_field(lua_State *L, int table, const char *key) {
    lua_getfield(L, table, key);
    const bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

/* From a table that vernier.tolerance has resolved. A tensor for atol is left on the stack. */
static vn_tolerance read_tolerance(lua_State *L, int table) {
    luaL_checktype(L, table, LUA_TTABLE);
    vn_tolerance tolerance = {
        .rtol = number_field(L, table, "rtol"),
        .atol = number_field(L, table, "atol"),
        .ulps = number_field(L, table, "ulps"),
        .scale_atol = flag_field(L, table, "scale_atol"),
        .strict = flag_field(L, table, "strict"),
        .nan_equal = flag_field(L, table, "nan_equal"),
        .signed_zero = flag_field(L, table, "signed_zero"),
        .ignore_dtype = !flag_field(L, table, "check_dtype"),
    };
    if (lua_getfield(L, table, "atol") != LUA_TNUMBER) tolerance.atol_tensor = vnl_to_tensor(L, -1);
    return tolerance;
}

/* A count of steps is an integer wherever it can be. */
static void set_steps(lua_State *L, const char *key, double value) {
    if (value < 0x1p53 && (double)(int64_t)value == value) {
        vnl_set_integer(L, key, (int64_t)value);
    } else {
        vnl_set_number(L, key, value);
    }
}

static void push_operand(lua_State *L, const vn_tensor *x, vn_dtype dtype, const vn_scalar *worst) {
    lua_createtable(L, 0, 3);
    vnl_push_integers(L, vn_tensor_shape(x)->sides, vn_tensor_shape(x)->rank);
    lua_setfield(L, -2, "shape");
    lua_pushstring(L, vn_dtype_describe(dtype)->name);
    lua_setfield(L, -2, "dtype");
    if (!worst) return;
    vnl_push_scalar(L, *worst);
    lua_setfield(L, -2, "value");
}

static void push_figures(lua_State *L, const vn_comparison *c, int rank) {
    lua_createtable(L, 0, 16);
    lua_pushboolean(L, c->verdict == VN_MATCH);
    lua_setfield(L, -2, "ok");
    vnl_set_integer(L, "size", c->size);
    vnl_set_integer(L, "judged", c->judged);
    vnl_set_integer(L, "mismatches", c->mismatches);
    vnl_set_integer(L, "unconstrained", c->unconstrained);
    vnl_set_number(L, "max_abs", c->max_abs);
    vnl_set_number(L, "max_rel", c->max_rel);
    set_steps(L, "max_ulps", c->max_ulps);
    vnl_set_number(L, "max_share", c->max_share);
    if (!c->has_worst) return;
    int64_t index[VN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) index[axis] = c->worst.index[axis] + VNL_ORIGIN;
    vnl_push_integers(L, index, rank);
    lua_setfield(L, -2, "worst");
}

static void push_details(lua_State *L, const vn_comparison *c, vn_tensor *const *operands) {
    static const char *const verdicts[] = {"match", "values", "shapes", "dtypes", "inconclusive"};
    lua_createtable(L, 0, 8);
    lua_pushstring(L, verdicts[c->verdict]);
    lua_setfield(L, -2, "verdict");
    push_operand(L, operands[0], c->expected_dtype, c->has_worst ? &c->worst.expected : NULL);
    lua_setfield(L, -2, "expected");
    push_operand(L, operands[1], c->actual_dtype, c->has_worst ? &c->worst.actual : NULL);
    lua_setfield(L, -2, "actual");
    vnl_set_number(L, "atol", c->atol);
    vnl_set_number(L, "abs", c->worst.abs);
    vnl_set_number(L, "rel", c->worst.rel);
    set_steps(L, "ulps", c->worst.ulps);
    vnl_set_number(L, "allowed", c->worst.allowed);
}

/* compare(expected, actual, tolerance, each?, weighs?) gives the report's figures, the details for
 * its message and, if asked, a tensor of each element's verdict. Only with `weighs` can the verdict
 * be inconclusive. */
static int compare(lua_State *L) {
    lua_settop(L, 5);
    const vn_tolerance tolerance = read_tolerance(L, 3);
    vn_tensor *operands[2];
    for (int i = 0; i < 2; i++) operands[i] = vnl_to_tensor(L, i + 1);
    vn_tensor **passed = lua_toboolean(L, 4) ? vnl_push_handle(L) : NULL;
    const int handle = lua_gettop(L);
    vn_comparison comparison;
    VNL_RUN(L, (lua_toboolean(L, 5) ? vn_compare : vn_compare_elements)(
                   operands[0], operands[1], &tolerance, &comparison, passed, &err));
    push_figures(L, &comparison, vn_tensor_shape(operands[1])->rank);
    push_details(L, &comparison, operands);
    if (!passed || !*passed) return 2;
    lua_pushvalue(L, handle);
    vnl_collect_if_heavy(L);
    return 3;
}

void vnl_open_compare(lua_State *L) {
    vnl_register(L, VNL_INTERNAL, (luaL_Reg[]){{"compare", compare}, {0}});
}
