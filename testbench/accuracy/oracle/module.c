/* The Lua module vernier.oracle; types/oracle.lua describes it. Elements come and go as strings of
 * bytes, which is how both a tensor and a kernel's worker give them. */
#include <lauxlib.h>
#include <math.h>
#include <vernier/runtime.h>

#include "oracle.h"

#define SURVEY "vernier.Survey"

enum { MOST_MAGNITUDES = 1 << 24 };

static const char *const fault_names[] = {
    [VNO_OVER_LIMIT] = "limit",
    [VNO_WRONG_NAN] = "nan",
    [VNO_WRONG_INFINITY] = "infinity",
    [VNO_WRONG_ZERO] = "zero_sign",
};

static void set_number(lua_State *L, const char *key, double value) {
    lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

static void set_integer(lua_State *L, const char *key, int64_t value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

/* luaL_argerror, which is not declared as never returning. */
_Noreturn static void refuse(lua_State *L, int index, const char *why) {
    luaL_argerror(L, index, why);
    __builtin_unreachable();
}

static const vno_format *check_format(lua_State *L, int index) {
    const vno_format *format = vno_format_find(luaL_checkstring(L, index));
    if (!format) refuse(L, index, "not a real floating dtype");
    return format;
}

/* Reads the op and the dtype from the first two arguments. */
static vno_rule check_rule(lua_State *L) {
    const vno_function *function = vno_function_find(luaL_checkstring(L, 1));
    if (!function) refuse(L, 1, "this op has no oracle");
    const vno_format *format = check_format(L, 2);
    return (vno_rule){function, format, INFINITY, 2 - format->max_exponent};
}

static int rounded_value(lua_State *L) {
    const vno_rule rule = check_rule(L);
    const vno_point point = {.x = luaL_checknumber(L, 3), .y = luaL_optnumber(L, 4, 0), .got = NAN};
    lua_pushnumber(L, vno_measure(&rule, point, NULL).rounded);
    return 1;
}

static int enumerate(lua_State *L) {
    const vno_format *format = check_format(L, 1);
    const lua_Integer first = luaL_checkinteger(L, 2), count = luaL_checkinteger(L, 3);
    const lua_Integer low = luaL_checkinteger(L, 4), high = luaL_checkinteger(L, 5);
    const int64_t largest = INT64_MAX >> (64 - 8 * format->size);
    luaL_argcheck(L, count > 0 && count <= MOST_MAGNITUDES, 3, "out of range");
    luaL_argcheck(L, first >= 0 && first <= largest - (count - 1), 2, "out of range");
    luaL_Buffer buffer;
    const size_t size = (size_t)format->size;
    char *out = luaL_buffinitsize(L, &buffer, 2 * (size_t)count * size);
    luaL_pushresultsize(&buffer, size * vno_format_enumerate(format, first, count, low, high, out));
    return 1;
}

static int hard_angles(lua_State *L) {
    const vno_format *format = check_format(L, 1);
    lua_newtable(L);
    lua_Integer count = 0;
    for (int e = 1 - format->precision; e <= format->max_exponent - format->precision; e++) {
        lua_pushnumber(L, vno_format_near_quadrant(format, e));
        lua_rawseti(L, -2, ++count);
    }
    return 1;
}

static int new_survey(lua_State *L) {
    vno_rule rule = check_rule(L);
    rule.limit = luaL_checknumber(L, 3);
    if (lua_toboolean(L, 4)) rule.least_exponent = 0;
    const bool is_screened = lua_toboolean(L, 5);
    luaL_argcheck(L, !is_screened || (rule.function->estimate && rule.format->size == 4), 5,
                  "only a function of float32 with an estimate has a screen");
    luaL_checktype(L, 6, LUA_TTABLE);
    luaL_argcheck(L, lua_rawlen(L, 6) == VNO_COLUMNS - 1, 6, "wrong number of edges");
    vno_survey *survey = lua_newuserdatauv(L, sizeof *survey, 0);
    survey->rule = rule;
    survey->is_screened = is_screened;
    vno_tally_clear(&survey->tally);
    for (int i = 0; i < VNO_COLUMNS - 1; i++) {
        lua_rawgeti(L, 6, i + 1);
        survey->edges[i] = lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
    luaL_setmetatable(L, SURVEY);
    return 1;
}

static const char *check_elements(lua_State *L, int index, size_t bytes) {
    size_t length = 0;
    const char *elements = luaL_checklstring(L, index, &length);
    luaL_argcheck(L, length == bytes, index, "there must be one input for each result");
    return elements;
}

static int survey_add(lua_State *L) {
    vno_survey *survey = luaL_checkudata(L, 1, SURVEY);
    size_t bytes = 0;
    vno_batch batch = {.got = luaL_checklstring(L, 2, &bytes)};
    batch.x = check_elements(L, 3, bytes);
    if (survey->rule.function->binary) batch.y = check_elements(L, 4, bytes);
    batch.count = bytes / (size_t)survey->rule.format->size;
    vn_runtime_info runtime;
    vn_error err;
    if (vn_runtime_describe(&runtime, &err) != VN_OK) return luaL_error(L, "%s", err.message);
    vno_survey_add(survey, batch, runtime.threads);
    if (!survey->tally.is_misled) return 0;
    char input[VNO_TEXT_SIZE];
    snprintf(input, sizeof input, "%a", survey->tally.misled_at);
    lua_pushfstring(L, "the C library's %s is wrong at %s, so it cannot screen float32",
                    survey->rule.function->name, input);
    return lua_error(L);
}

static void push_point(lua_State *L, const vno_rule *rule, vno_point point) {
    lua_newtable(L);
    lua_newtable(L);
    for (int i = 0; i < (rule->function->unary ? 1 : 2); i++) {
        lua_pushnumber(L, i == 0 ? point.x : point.y);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "input");
    set_number(L, "got", point.got);
    set_number(L, "ulps", point.error);
}

/* The same, with all that MPFR says of it. */
static void push_example(lua_State *L, const vno_rule *rule, vno_point point) {
    char text[VNO_TEXT_SIZE];
    const vno_verdict verdict = vno_measure(rule, point, text);
    point.error = verdict.error;
    push_point(L, rule, point);
    set_number(L, "rounded", verdict.rounded);
    lua_pushstring(L, text);
    lua_setfield(L, -2, "truth");
}

static void push_columns(lua_State *L, const vno_survey *survey) {
    lua_createtable(L, VNO_COLUMNS, 0);
    for (int i = 0; i < VNO_COLUMNS; i++) {
        const vno_column *column = &survey->tally.columns[i];
        lua_newtable(L);
        lua_pushboolean(L, column->has_wrong_class);
        lua_setfield(L, -2, "has_wrong_class");
        if (column->worst.error >= 0) {
            push_point(L, &survey->rule, column->worst);
            lua_setfield(L, -2, "worst");
        }
        lua_rawseti(L, -2, i + 1);
    }
}

static int survey_tally(lua_State *L) {
    const vno_survey *survey = luaL_checkudata(L, 1, SURVEY);
    const vno_tally *tally = &survey->tally;
    lua_newtable(L);
    set_integer(L, "inputs", tally->inputs);
    set_integer(L, "rounded", tally->rounded);
    set_integer(L, "settled", tally->settled);
    if (tally->worst.error >= 0) {
        push_example(L, &survey->rule, tally->worst);
        lua_setfield(L, -2, "worst");
    }
    lua_newtable(L);
    for (int i = 0, count = 0; i < VNO_NO_FAULT; i++) {
        if (tally->faults[i] == 0) continue;
        lua_newtable(L);
        lua_pushstring(L, fault_names[i]);
        lua_setfield(L, -2, "kind");
        set_integer(L, "count", tally->faults[i]);
        push_example(L, &survey->rule, tally->examples[i]);
        lua_setfield(L, -2, "example");
        lua_rawseti(L, -2, ++count);
    }
    lua_setfield(L, -2, "failures");
    push_columns(L, survey);
    lua_setfield(L, -2, "columns");
    return 1;
}

/* MPFR keeps constants for each thread, which would be lost when the module is unloaded. */
static int free_constants(lua_State *L) {
    (void)L;
    mpfr_free_cache();
    return 0;
}

static void push_functions(lua_State *L) {
    lua_newtable(L);
    for (size_t i = 0; vno_function_at(i); i++) {
        lua_newtable(L);
        lua_pushstring(L, vno_function_at(i)->name);
        lua_setfield(L, -2, "name");
        set_integer(L, "arity", vno_function_at(i)->unary ? 1 : 2);
        lua_pushboolean(L, vno_function_at(i)->estimate != NULL);
        lua_setfield(L, -2, "has_screen");
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

VN_API int luaopen_vernier_oracle(lua_State *L) {
    if (luaL_newmetatable(L, SURVEY)) {
        lua_newtable(L);
        luaL_setfuncs(L, (luaL_Reg[]){{"add", survey_add}, {"tally", survey_tally}, {0}}, 0);
        lua_setfield(L, -2, "__index");
        lua_newtable(L); /* a metatable's own finalizer runs as Lua closes */
        lua_pushcfunction(L, free_constants);
        lua_setfield(L, -2, "__gc");
        lua_setmetatable(L, -2);
    }
    static const luaL_Reg functions[] = {
        {"rounded", rounded_value},
        {"enumerate", enumerate},
        {"hard_angles", hard_angles},
        {"survey", new_survey},
        {0},
    };
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    push_functions(L);
    lua_setfield(L, -2, "functions");
    set_integer(L, "COLUMNS", VNO_COLUMNS);
    lua_pushstring(L, mpfr_get_version());
    lua_setfield(L, -2, "mpfr");
    return 1;
}
