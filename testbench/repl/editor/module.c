/* vernier.editor: line editing and Ctrl-C for the REPL. */
#include "editor.h"

__attribute__((visibility("default"))) int luaopen_vernier_editor(lua_State *L) {
    lua_newtable(L);
    vne_open_lines(L);
    vne_open_interrupts(L);
    return 1;
}
