/* Tensors as text. */
#ifndef VN_LUA_PRINTING_H
#define VN_LUA_PRINTING_H

#include "glue.h"

void vnl_open_printing(lua_State *L);

#endif
