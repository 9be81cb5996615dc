/* Every row of the op table as a function, a method and, for some, an operator. */
#include <string.h>

#include "writes.h"

/* Pushes the items of the list on top, and returns their number. */
static int spread_list(lua_State *L) {
    const int list = lua_gettop(L);
    const lua_Unsigned count = lua_rawlen(L, list);
    if (count > LUAI_MAXSTACK || !lua_checkstack(L, (int)count + LUA_MINSTACK)) {
        vnl_raise(L, VN_ERROR_MEMORY, "%I results are more than Lua's stack can hold",
                  (lua_Integer)count);
    }
    for (int i = 1; i <= (int)count; i++) lua_rawgeti(L, list, i);
    return (int)count;
}

static int finish_call(lua_State *L, const vn_op *op, const vn_argument *arguments, int count) {
    const vn_op_info *info = vn_op_describe(op);
    if (info->returns_list) {
        vn_tensor_list *list = vnl_push_list(L);
        VNL_RUN(L, vn_op_call_list(op, arguments, count, VNL_ORIGIN, list, &err));
        vnl_unpack_list(L, list);
        vnl_note_maker(L, op);
    } else {
        vn_tensor **result = vnl_push_handle(L);
        VNL_RUN(L, vn_op_call(op, arguments, count, VNL_ORIGIN, result, &err));
        const vn_tensor *operand = arguments[0].type == VN_TYPE_TENSOR ? arguments[0].tensor : NULL;
        const bool is_new =
            operand && *result != operand && !vn_tensor_shares_storage(*result, operand);
        if (operand && *result == operand) {
            vn_tensor_release(*result); /* the op returned its operand, and so does Lua */
            *result = NULL;
            lua_pushvalue(L, 1);
        }
        if (is_new) {
            *vnl_maker_of(L, -1) = op; /* the commonest case needs no look at the stack */
        } else {
            vnl_note_maker(L, op);
        }
    }
    vnl_collect_if_heavy(L);
    return info->spreads_list ? spread_list(L) : 1;
}

/* The commonest call gives a tensor for every parameter, and needs no parsing. 0 for any other. */
static int take_tensors(lua_State *L, const vn_parameter *parameters, vn_argument *arguments) {
    const int count = lua_gettop(L);
    for (int i = 0; i < count; i++) {
        vn_tensor **handle =
            parameters[i].type == VN_TYPE_TENSOR ? vnl_test_handle(L, i + 1) : NULL;
        if (!handle || !*handle || parameters[i].flags & VN_NAMED) return 0;
        arguments[i].type = VN_TYPE_TENSOR;
        arguments[i].tensor = *handle;
    }
    return parameters[count].name ? 0 : count;
}

int vnl_call_op(lua_State *L, const vn_op *op) {
    const vn_parameter *parameters = vn_op_describe(op)->parameters;
    vn_argument arguments[VN_MAX_PARAMETERS];
    int count = take_tensors(L, parameters, arguments);
    if (count < 1) count = vnl_parse(L, 1, parameters, arguments);
    return finish_call(L, op, arguments, count);
}

static int call(lua_State *L) { return vnl_call_op(L, lua_touserdata(L, VNL_BOUND)); }

/* Lua passes a unary operator its operand twice. */
static int call_unary_operator(lua_State *L) {
    lua_settop(L, 1);
    return call(L);
}

/* A tensor is always truthy, so `all(x)` and `any(x)` alone give a boolean. */
static int call_question(lua_State *L) {
    const vn_op *op = lua_touserdata(L, VNL_BOUND);
    vn_argument arguments[VN_MAX_PARAMETERS];
    finish_call(L, op, arguments, vnl_parse(L, 1, vn_op_describe(op)->parameters, arguments));
    if (arguments[1].type != VN_TYPE_NONE || arguments[2].type != VN_TYPE_NONE) return 1;
    vn_tensor *result = vnl_check_tensor(L, -1);
    vn_scalar answer;
    VNL_RUN(L, vn_tensor_item(result, NULL, 0, 0, &answer, &err));
    vnl_push_scalar(L, answer);
    return 1;
}

static int call_complex(lua_State *L) {
    if (lua_gettop(L) != 2 || lua_type(L, 1) != LUA_TNUMBER || lua_type(L, 2) != LUA_TNUMBER) {
        return call(L);
    }
    vnl_push_scalar(L, (vn_scalar){VN_KIND_COMPLEX, 0, lua_tonumber(L, 1), lua_tonumber(L, 2)});
    return 1;
}

static void push_op(lua_State *L, const vn_op *op, lua_CFunction function) {
    lua_pushlightuserdata(L, (void *)op);
    vnl_push_function(L, vn_op_describe(op)->name, function);
}

static int refuse_ordering(lua_State *L) {
    vnl_raise(L, VN_ERROR_TYPE,
              "Lua turns <, <=, > and >= into one boolean, so tensors do not take them; use "
              "x:lt(y), x:le(y), x:gt(y) or x:ge(y)");
}

static const char *type_name(const vn_parameter *parameter) {
    static const char *const names[] = {
        [VN_TYPE_TENSOR] = "tensor",   [VN_TYPE_TENSORS] = "tensors", [VN_TYPE_INTEGER] = "integer",
        [VN_TYPE_INTEGERS] = "list",   [VN_TYPE_SCALAR] = "scalar",   [VN_TYPE_DTYPE] = "dtype",
        [VN_TYPE_BOOLEAN] = "boolean", [VN_TYPE_TEXT] = "string",
    };
    if (parameter->flags & VN_VARIADIC) return "tensors...";
    if (parameter->type == VN_TYPE_SCALAR && parameter->flags & VN_OR_TENSOR)
        return "scalar or list";
    if (parameter->flags & VN_OR_TEXT)
        return parameter->type == VN_TYPE_SCALAR ? "scalar or string" : "integer, list or string";
    if (parameter->flags & VN_OR_INTEGER) return "integer or list";
    return parameter->flags & VN_OR_TENSOR ? "list or tensor" : names[parameter->type];
}

static void push_row(lua_State *L, const vn_op_info *info) {
    lua_newtable(L);
    vnl_set_text(L, "name", info->name);
    vnl_set_text(L, "family", info->family);
    vnl_set_text(L, "summary", info->summary);
    vnl_set_text(L, "example", info->example);
    vnl_set_flag(L, "returns_list", info->returns_list);
    vnl_set_flag(L, "spreads_list", info->spreads_list);
    lua_newtable(L);
    for (int i = 0; info->parameters[i].name; i++) {
        const vn_parameter *parameter = &info->parameters[i];
        lua_newtable(L);
        vnl_set_text(L, "name", parameter->name);
        vnl_set_text(L, "type", type_name(parameter));
        vnl_set_flag(L, "optional", parameter->flags & (VN_OPTIONAL | VN_NAMED));
        vnl_set_flag(L, "named", parameter->flags & VN_NAMED);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "parameters");
}

static int list_ops(lua_State *L) {
    vnl_check_count(L, 0);
    lua_newtable(L);
    for (int i = 0; vn_op_at(i); i++) {
        push_row(L, vn_op_describe(vn_op_at(i)));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static void register_spellings(lua_State *L) {
    static const char *const spellings[][2] = {
        {"__add", "add"},
        {"__sub", "subtract"},
        {"__mul", "multiply"},
        {"__div", "divide"},
        {"__mod", "remainder"},
        {"__idiv", "floor_divide"},
        {"__pow", "pow"},
        {"__unm", "negative"},
        {"__band", "bitwise_and"},
        {"__shl", "bitwise_left_shift"},
        {"__bor", "bitwise_or"},
        {"__shr", "bitwise_right_shift"},
        {"__bxor", "bitwise_xor"},
        {"__bnot", "bitwise_invert"},
        {"eq", "equal"},
        {"ne", "not_equal"},
        {"lt", "less"},
        {"le", "less_equal"},
        {"gt", "greater"},
        {"ge", "greater_equal"},
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        const vn_op *op = vn_op_find(spellings[i][1]);
        push_op(L, op, vn_op_describe(op)->parameters[1].name ? call : call_unary_operator);
        lua_setfield(L, spellings[i][0][0] == '_' ? VNL_METATABLE : VNL_METHODS, spellings[i][0]);
    }
}

void vnl_open_ops(lua_State *L) {
    for (int i = 0; vn_op_at(i); i++) {
        const vn_op *op = vn_op_at(i);
        const vn_op_info *info = vn_op_describe(op);
        const bool is_question = strcmp(info->name, "all") == 0 || strcmp(info->name, "any") == 0;
        push_op(L, op,
                is_question                          ? call_question
                : strcmp(info->name, "complex") == 0 ? call_complex
                                                     : call);
        const char *dot = strchr(info->name, '.'), *name = dot ? dot + 1 : info->name;
        /* vn.matmul keeps its method from vn.linalg.matmul. */
        if (info->parameters[0].type == VN_TYPE_TENSOR && !(dot && vn_op_find(name))) {
            lua_pushvalue(L, -1);
            lua_setfield(L, VNL_METHODS, name);
        }
        if (dot) {
            luaL_getsubtable(L, VNL_PUBLIC,
                             lua_pushlstring(L, info->name, (size_t)(dot - info->name)));
            lua_pushvalue(L, -3);
            lua_setfield(L, -2, name);
            lua_pop(L, 3);
        } else {
            lua_setfield(L, VNL_PUBLIC, name);
        }
    }
    register_spellings(L);
    vnl_register(L, VNL_METATABLE,
                 (luaL_Reg[]){{"__lt", refuse_ordering}, {"__le", refuse_ordering}, {0}});
    vnl_register(L, VNL_PUBLIC, (luaL_Reg[]){{"ops", list_ops}, {0}});
}
