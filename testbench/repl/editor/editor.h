/* vernier.editor: what the REPL needs of the terminal. types/editor.lua describes it from Lua. */
#ifndef VERNIER_EDITOR_H
#define VERNIER_EDITOR_H

#include <lauxlib.h>
#include <stdbool.h>

/* Each adds its functions to the table on top of the stack. */
void vne_open_lines(lua_State *L);
void vne_open_interrupts(lua_State *L);

/* Whether Ctrl-C has come since the last call. */
bool vne_take_interrupt(void);

#endif
