/* Refusing a write into a temporary copy, such as x:transpose()[1] = 0, which would be lost. */
#ifndef VN_LUA_WRITES_H
#define VN_LUA_WRITES_H

#include "glue.h"
#include "hooks.h"

/* handle.c. The op that computed the elements behind a handle. It is NULL when no op did, and once
 * a variable is known to hold them. The value must be a handle. */
const vn_op **vnl_maker_of(lua_State *L, int index);

/* Notes that `op` gave the value on top, a tensor or a list of them, for the operand at index 1. */
void vnl_note_maker(lua_State *L, const vn_op *op);

/* Raises an error if the handle's elements were computed by an op and no variable holds them. */
void vnl_check_held(lua_State *L, int index);

void vnl_open_writes(lua_State *L);

#endif
