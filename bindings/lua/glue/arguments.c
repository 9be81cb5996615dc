/* The one reading of positional arguments and options, driven by a list of parameters. */
#include <string.h>

#include "glue.h"

static _Noreturn void refuse(lua_State *L, int index, const char *name, const char *wanted) {
    vnl_raise(L, VN_ERROR_TYPE, "%s must be %s, got %s", name, wanted, vnl_describe(L, index));
}

/* An integer tensor of rank 0, such as argmax gives. */
static bool to_index(lua_State *L, int index, int64_t *out) {
    if (!vnl_test_handle(L, index)) return false;
    vn_tensor *x = vnl_check_tensor(L, index);
    const vn_kind kind = vn_dtype_describe(vn_tensor_dtype(x))->kind;
    if (vn_tensor_shape(x)->rank != 0 || (kind != VN_KIND_SIGNED && kind != VN_KIND_UNSIGNED))
        return false;
    vn_scalar value;
    vn_error err;
    vnl_check(L, vn_tensor_item(x, NULL, 0, 0, &value, &err), &err);
    vnl_check(L, vn_scalar_store(value, VN_INT64, out, &err), &err);
    return true;
}

int64_t vnl_check_integer(lua_State *L, int index, const char *name) {
    int64_t held = 0;
    if (lua_type(L, index) == LUA_TUSERDATA && to_index(L, index, &held)) return held;
    int is_whole = 0;
    const lua_Integer value =
        lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &is_whole) : 0;
    if (!is_whole) refuse(L, index, name, "a 64-bit integer");
    return value;
}

static const char *check_name(lua_State *L, int index, const char *name) {
    if (lua_type(L, index) != LUA_TSTRING) refuse(L, index, name, "a string");
    const char *text = lua_tostring(L, index);
    if (strlen(text) != lua_rawlen(L, index))
        vnl_raise(L, VN_ERROR_VALUE, "%s holds a zero byte", name);
    return text;
}

vn_dtype vnl_check_dtype(lua_State *L, int index) {
    vn_dtype dtype = VN_BOOL;
    vn_error err;
    vnl_check(L, vn_dtype_find(check_name(L, index, "dtype"), &dtype, &err), &err);
    return dtype;
}

vn_shape vnl_shape_of(lua_State *L, const vn_argument *list) {
    if (list->type == VN_TYPE_INTEGER) return (vn_shape){1, {list->integer}};
    if (list->count > VN_MAX_RANK) {
        vnl_raise(L, VN_ERROR_SHAPE, "rank %I is not allowed: rank is at most %d",
                  (lua_Integer)list->count, VN_MAX_RANK);
    }
    vn_shape shape = {(int)list->count};
    for (int axis = 0; axis < shape.rank; axis++) shape.sides[axis] = list->integers[axis];
    return shape;
}

void vnl_push_integers(lua_State *L, const int64_t *items, int count) {
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        lua_pushinteger(L, items[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

static vn_argument read_integers(lua_State *L, int index, const vn_parameter *parameter) {
    const bool is_table = lua_istable(L, index);
    if (parameter->flags & VN_OR_INTEGER && lua_type(L, index) == LUA_TNUMBER) {
        return (vn_argument){VN_TYPE_INTEGER,
                             .integer = vnl_check_integer(L, index, parameter->name)};
    }
    if (parameter->flags & VN_OR_TENSOR && lua_type(L, index) != LUA_TSTRING) {
        return (vn_argument){VN_TYPE_TENSOR, .tensor = vnl_to_tensor(L, index)};
    }
    if (!is_table) {
        refuse(L, index, parameter->name,
               parameter->flags & VN_OR_INTEGER ? "an integer or a list of them"
                                                : "a list of integers");
    }
    const lua_Integer count = vnl_list_length(L, index);
    int64_t *items = lua_newuserdatauv(L, (size_t)count * sizeof *items, 0);
    for (lua_Integer i = 0; i < count; i++) {
        int is_whole = 0;
        if (lua_rawgeti(L, index, i + 1) == LUA_TNUMBER)
            items[i] = lua_tointegerx(L, -1, &is_whole);
        if (!is_whole) {
            const int item = lua_gettop(L);
            refuse(L, item, lua_pushfstring(L, "%s[%I]", parameter->name, i + 1),
                   "a 64-bit integer");
        }
        lua_pop(L, 1);
    }
    return (vn_argument){VN_TYPE_INTEGERS, count, .integers = items};
}

/* A tensor stands for the list of its slices. */
static void push_slices(lua_State *L, int index) {
    const lua_Integer count = luaL_len(L, index);
    vnl_check_room(L, count, 1024, "a list");
    lua_newtable(L);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_geti(L, index, i);
        lua_rawseti(L, -2, i);
    }
}

static vn_argument read_tensors(lua_State *L, int index, const vn_parameter *parameter) {
    if (vnl_test_handle(L, index)) {
        push_slices(L, index);
        index = lua_gettop(L);
    }
    if (!lua_istable(L, index)) refuse(L, index, parameter->name, "a list of tensors");
    const lua_Integer count = vnl_list_length(L, index);
    vn_tensor **items = lua_newuserdatauv(L, (size_t)count * sizeof(vn_tensor *), 0);
    lua_newtable(L); /* keeps the handles alive */
    const int keeper = lua_gettop(L);
    for (lua_Integer i = 0; i < count; i++) {
        lua_rawgeti(L, index, i + 1);
        items[i] = vnl_to_tensor(L, -1);
        lua_rawseti(L, keeper, i + 1);
        lua_settop(L, keeper);
    }
    return (vn_argument){VN_TYPE_TENSORS, count, .tensors = items};
}

static vn_argument read_argument(lua_State *L, int index, const vn_parameter *parameter) {
    vn_argument argument = {.type = parameter->type};
    if (lua_isnil(L, index) && parameter->flags & (VN_OPTIONAL | VN_NAMED)) {
        argument.type = VN_TYPE_NONE;
        return argument;
    }
    if (parameter->flags & VN_OR_TEXT && lua_type(L, index) == LUA_TSTRING)
        return (vn_argument){VN_TYPE_TEXT, .text = check_name(L, index, parameter->name)};
    switch (parameter->type) {
    case VN_TYPE_TENSOR:
        if (lua_isnil(L, index)) {
            vnl_raise(L, VN_ERROR_TYPE, "Expected numeric data for the argument '%s', got nil",
                      parameter->name);
        }
        argument.tensor = vnl_to_tensor(L, index);
        break;
    case VN_TYPE_TENSORS: return read_tensors(L, index, parameter);
    case VN_TYPE_INTEGER: argument.integer = vnl_check_integer(L, index, parameter->name); break;
    case VN_TYPE_INTEGERS: return read_integers(L, index, parameter);
    case VN_TYPE_SCALAR:
        if (vnl_to_scalar(L, index, &argument.scalar)) break;
        if (!(parameter->flags & VN_OR_TENSOR)) refuse(L, index, parameter->name, "a number");
        return (vn_argument){VN_TYPE_TENSOR, .tensor = vnl_to_tensor(L, index)};
    case VN_TYPE_BOOLEAN:
        if (!lua_isboolean(L, index)) refuse(L, index, parameter->name, "a boolean");
        argument.boolean = lua_toboolean(L, index);
        break;
    case VN_TYPE_DTYPE: argument.dtype = vnl_check_dtype(L, index); break;
    default: argument.text = check_name(L, index, parameter->name);
    }
    return argument;
}

/* Whether the last argument holds the options. `parameter` is the one in its place, if any. */
static bool holds_options(lua_State *L, int index, const vn_parameter *parameter) {
    if (!lua_istable(L, index) || lua_rawlen(L, index) > 0) return false;
    lua_pushnil(L);
    if (lua_next(L, index)) {
        const bool is_named = lua_type(L, -2) == LUA_TSTRING;
        lua_pop(L, 2);
        return is_named;
    }
    if (!parameter) return true;
    const vn_type type = parameter->type;
    if (type == VN_TYPE_TENSOR && parameter->flags & VN_OPTIONAL) return true;
    return type != VN_TYPE_TENSOR && type != VN_TYPE_TENSORS && type != VN_TYPE_INTEGERS;
}

/* Whether the table of options may give it: all may be named but the tensors that are required. */
static bool takes_name(const vn_parameter *parameter) {
    return parameter->flags & (VN_OPTIONAL | VN_NAMED) ||
           (parameter->type != VN_TYPE_TENSOR && parameter->type != VN_TYPE_TENSORS);
}

static _Noreturn void refuse_option(lua_State *L, const char *key, const vn_parameter *parameters) {
    int count = 0;
    for (const vn_parameter *known = parameters; known->name; known++) {
        if (!takes_name(known)) continue;
        lua_pushfstring(L, "%s %s", count == 0 ? "the options are" : ",", known->name);
        count++;
    }
    lua_concat(L, count);
    vnl_raise(L, VN_ERROR_TYPE, "unknown option '%s': %s", key,
              count > 0 ? lua_tostring(L, -1) : "it takes no options");
}

/* Checks the names in the table at `options`, and copies each value that belongs to a positional
 * parameter to that parameter's slot. The slots start at `first`. */
static void take_options(lua_State *L, int first, int options, const vn_parameter *parameters) {
    for (lua_pushnil(L); lua_next(L, options); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING) {
            vnl_raise(L, VN_ERROR_TYPE, "a table mixes options with other keys, such as %s",
                      vnl_describe(L, -2));
        }
        const char *key = check_name(L, -2, "an option's name");
        const vn_parameter *known = parameters;
        while (known->name && !(takes_name(known) && strcmp(known->name, key) == 0)) known++;
        if (!known->name) refuse_option(L, key, parameters);
        if (known->flags & VN_NAMED) continue;
        const int slot = first + (int)(known - parameters);
        if (!lua_isnil(L, slot))
            vnl_raise(L, VN_ERROR_TYPE, "%s is given twice, by position and by name", key);
        lua_copy(L, -1, slot);
    }
}

/* Replaces the arguments from `first` on, but for a table of options, by one list of them. */
static void gather_variadic(lua_State *L, int first, const vn_parameter *parameter) {
    const int top = lua_gettop(L);
    if (top < first - 1) return;
    const bool has_options = top >= first && holds_options(L, top, parameter);
    const int count = top - has_options - first + 1;
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        if (lua_isnil(L, first + i)) refuse(L, first + i, "an operand", "a tensor");
        lua_pushvalue(L, first + i);
        lua_rawseti(L, -2, i + 1);
    }
    lua_insert(L, first);
    if (has_options) lua_copy(L, -1, first + 1);
    lua_settop(L, first + has_options);
}

int vnl_parse(lua_State *L, int first, const vn_parameter *parameters, vn_argument *arguments) {
    int positional = 0;
    while (parameters[positional].name && !(parameters[positional].flags & VN_NAMED)) positional++;
    luaL_checkstack(L, 6 * VN_MAX_PARAMETERS, NULL);
    if (positional > 0 && parameters[positional - 1].flags & VN_VARIADIC)
        gather_variadic(L, first + positional - 1, &parameters[positional - 1]);
    const int options = first + positional, top = lua_gettop(L);
    const bool has_options = top >= first && top <= options &&
                             holds_options(L, top, top < options ? &parameters[top - first] : NULL);
    if (top > options || (top == options && !has_options && !lua_isnil(L, top))) {
        if (top == options && lua_istable(L, top)) vnl_list_length(L, top);
        vnl_raise(L, VN_ERROR_TYPE, "too many arguments: it takes at most %d%s, but got %d",
                  positional, parameters[positional].name ? " and a table of options" : "",
                  top - first + 1);
    }
    lua_settop(L, options);
    if (has_options) {
        lua_rotate(L, top, -1);
        take_options(L, first, options, parameters);
    }
    int i = 0;
    for (; parameters[i].name; i++) {
        if (i >= positional && has_options) {
            lua_pushstring(L, parameters[i].name);
            lua_rawget(L, options);
        }
        const int index = i < positional ? first + i : has_options ? lua_gettop(L) : options;
        arguments[i] = read_argument(L, index, &parameters[i]);
    }
    return i;
}
