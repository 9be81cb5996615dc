/* What the files of the Lua module share.
 *
 * Any Lua call that allocates can raise, so no C local ever owns a resource: a userdata is pushed
 * first, and the core stores its result straight into it. Tables are only ever read raw, so no user
 * code runs while arguments are borrowed. */
#ifndef VN_LUA_GLUE_H
#define VN_LUA_GLUE_H

#include <lauxlib.h>
#include <vernier/vernier.h>

/* Lua counts axes and indices from here. */
enum { VNL_ORIGIN = 1 };

/* Each sets a field of the table on top. */

static inline void vnl_set_flag(lua_State *L, const char *key, bool value) {
    lua_pushboolean(L, value);
    lua_setfield(L, -2, key);
}

static inline void vnl_set_integer(lua_State *L, const char *key, int64_t value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, key);
}

static inline void vnl_set_number(lua_State *L, const char *key, double value) {
    lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

static inline void vnl_set_text(lua_State *L, const char *key, const char *value) {
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}

/* errors.c */

/* Raises "file:line: name: KIND error: details". The line is the user's, and the name is that of
 * the outermost vernier function called from it. The format is lua_pushfstring's. */
_Noreturn void vnl_raise(lua_State *L, vn_status kind, const char *format, ...);

/* Raises the core's error, if there is one. */
static inline void vnl_check(lua_State *L, vn_status status, const vn_error *err) {
    if (status != VN_OK) vnl_raise(L, status, "%s", err->message);
}

/* Words for a value in a message. May push a string. */
const char *vnl_describe(lua_State *L, int index);

/* Pops a value and pushes a function whose errors carry `name`. It finds the value at VNL_BOUND. */
void vnl_push_function(lua_State *L, const char *name, lua_CFunction function);
#define VNL_BOUND lua_upvalueindex(3)

/* Sets such functions in the table on top. A metamethod's errors drop its two underscores. */
void vnl_set_functions(lua_State *L, const luaL_Reg *functions);

/* Calls the function under `count` arguments, and catches any error. An op that fails inside keeps
 * its own name. */
int vnl_call_user(lua_State *L, int count);

void vnl_check_count(lua_State *L, int most);

/* handle.c */

/* Pushes an empty handle. Whatever is stored in it belongs to the collector. */
vn_tensor **vnl_push_handle(lua_State *L);

/* The same for a list, whose items vnl_unpack_list then turns into a Lua list of tensors. */
vn_tensor_list *vnl_push_list(lua_State *L);
void vnl_unpack_list(lua_State *L, vn_tensor_list *list);

/* NULL when the value is no handle. A handle holds NULL once it is freed. */
vn_tensor **vnl_test_handle(lua_State *L, int index);
vn_tensor *vnl_check_tensor(lua_State *L, int index);

/* Call after making a tensor: Lua's collector sees a pointer, not the memory behind it. */
void vnl_collect_if_heavy(lua_State *L);
void vnl_collect(lua_State *L);

/* After a first failure for lack of memory, collects and asks for another try. */
bool vnl_should_retry(lua_State *L, vn_status status, int *tries);

/* Runs a call of the core that fills `err`, retries it as above, and raises its error. */
#define VNL_RUN(L, call)                                                                           \
    do {                                                                                           \
        vn_error err;                                                                              \
        vn_status ran = VN_OK;                                                                     \
        for (int tries = 0; vnl_should_retry(L, ran = (call), &tries);) continue;                  \
        vnl_check(L, ran, &err);                                                                   \
    } while (0)

/* Refuses to build a Lua value of `count` times `size` bytes that memory cannot hold. */
void vnl_check_room(lua_State *L, int64_t count, int64_t size, const char *what);

/* scalar.c */

bool vnl_to_scalar(lua_State *L, int index, vn_scalar *out);
void vnl_push_scalar(lua_State *L, vn_scalar value);

/* literal.c */

/* A tensor as it is. A number, boolean or nested table becomes a weak tensor, whose handle is
 * pushed. */
vn_tensor *vnl_to_tensor(lua_State *L, int index);

/* Pushes a new tensor of Lua data. A NULL `dtype` is the one that the data asks for. */
void vnl_push_literal(lua_State *L, int index, const vn_dtype *dtype, const char *device);

/* The length of a table, which must have the keys 1 to n and no other. */
lua_Integer vnl_list_length(lua_State *L, int index);

/* arguments.c */

/* Reads the stack from `first` on, by the rules for positional arguments and options. What the
 * arguments point to is left on the stack. Returns the number of parameters. */
int vnl_parse(lua_State *L, int first, const vn_parameter *parameters, vn_argument *arguments);

int64_t vnl_check_integer(lua_State *L, int index, const char *name);
vn_dtype vnl_check_dtype(lua_State *L, int index);
vn_shape vnl_shape_of(lua_State *L, const vn_argument *list);
void vnl_push_integers(lua_State *L, const int64_t *items, int count);

/* ops.c */

/* Calls an op on everything that is on the stack. */
int vnl_call_op(lua_State *L, const vn_op *op);

/* module.c calls these in turn. Each adds to the tables at these places on the stack. */
enum { VNL_INTERNAL = 1, VNL_PUBLIC, VNL_METHODS, VNL_METATABLE };

void vnl_open_errors(lua_State *L);
void vnl_open_handles(lua_State *L);
void vnl_open_scalars(lua_State *L);
void vnl_open_ops(lua_State *L);
void vnl_open_tensors(lua_State *L);
void vnl_open_random(lua_State *L);
void vnl_open_autograd(lua_State *L);
void vnl_open_compare(lua_State *L);
void vnl_open_reference(lua_State *L);
void vnl_open_facts(lua_State *L);
void vnl_open_patterns(lua_State *L);
void vnl_open_files(lua_State *L);

/* Sets functions in one of those tables. */
void vnl_register(lua_State *L, int table, const luaL_Reg *functions);

#endif
