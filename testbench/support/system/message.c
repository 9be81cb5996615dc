/* Plain Lua data as bytes, for another process on this machine. A message is its length, then a
 * value: a tag and the bytes of a number, of a string with its length, or of a table's pairs. */
#include <stdint.h>
#include <string.h>

#include "system.h"

enum { END, NIL, NO, YES, INTEGER, FLOAT, STRING, TABLE };
enum { MOST_DEPTH = 64 };

/* Writes to `out` unless that is NULL. Either way `size` counts the bytes. */
typedef struct writer {
    char *out;
    size_t size;
} writer;

static void put(writer *w, const void *bytes, size_t size) {
    if (w->out) memcpy(w->out + w->size, bytes, size);
    w->size += size;
}

static void put_tagged(writer *w, char tag, const void *bytes, size_t size) {
    put(w, &tag, 1);
    put(w, bytes, size);
}

/* Writes the value on top. */
static void put_value(lua_State *L, writer *w, int depth) { /* NOLINT(misc-no-recursion) */
    const int type = lua_type(L, -1);
    if (type == LUA_TNIL || type == LUA_TBOOLEAN) {
        put_tagged(w, (char)(type == LUA_TNIL ? NIL : lua_toboolean(L, -1) ? YES : NO), "", 0);
    } else if (lua_isinteger(L, -1)) {
        put_tagged(w, INTEGER, &(lua_Integer){lua_tointeger(L, -1)}, sizeof(lua_Integer));
    } else if (type == LUA_TNUMBER) {
        put_tagged(w, FLOAT, &(lua_Number){lua_tonumber(L, -1)}, sizeof(lua_Number));
    } else if (type == LUA_TSTRING) {
        size_t length = 0;
        const char *text = lua_tolstring(L, -1, &length);
        put_tagged(w, STRING, &length, sizeof length);
        put(w, text, length);
    } else if (type == LUA_TTABLE && depth < MOST_DEPTH) {
        luaL_checkstack(L, 3, NULL);
        put_tagged(w, TABLE, "", 0);
        for (lua_pushnil(L); lua_next(L, -2);) {
            put_value(L, w, depth + 1);
            lua_pop(L, 1);
            put_value(L, w, depth + 1);
        }
        put_tagged(w, END, "", 0);
    } else {
        luaL_error(L, "a %s cannot be sent to another process",
                   type == LUA_TTABLE ? "table that holds itself" : lua_typename(L, type));
    }
}

/* pack(value) */
int vns_pack(lua_State *L) {
    lua_settop(L, 1);
    writer w = {NULL, sizeof w.size};
    put_value(L, &w, 0);
    const size_t size = w.size;
    luaL_Buffer buffer;
    w = (writer){luaL_buffinitsize(L, &buffer, size), 0};
    put(&w, &size, sizeof size);
    lua_pushvalue(L, 1);
    put_value(L, &w, 0);
    lua_pop(L, 1);
    luaL_pushresultsize(&buffer, size);
    return 1;
}

typedef struct reader {
    lua_State *L;
    const char *at, *end;
} reader;

/* Code under test can write to the channel too, so nothing in a message is trusted. */
static const char *take(reader *r, size_t size) {
    if (size > (size_t)(r->end - r->at)) luaL_error(r->L, "a worker sent a damaged message");
    r->at += size;
    return r->at - size;
}

/* Pushes nothing at the end of a table. */
static bool push_value(reader *r, int depth) { /* NOLINT(misc-no-recursion) */
    lua_State *L = r->L;
    union {
        lua_Integer integer;
        lua_Number number;
        size_t length;
    } word = {0};
    const int tag = (unsigned char)*take(r, 1);
    if (tag == INTEGER || tag == FLOAT || tag == STRING) {
        memcpy(&word, take(r, sizeof word), sizeof word);
    }
    if (tag > TABLE || depth > MOST_DEPTH) take(r, SIZE_MAX);
    luaL_checkstack(L, 3, NULL);
    if (tag == NIL) lua_pushnil(L);
    if (tag == NO || tag == YES) lua_pushboolean(L, tag == YES);
    if (tag == INTEGER) lua_pushinteger(L, word.integer);
    if (tag == FLOAT) lua_pushnumber(L, word.number);
    if (tag == STRING) lua_pushlstring(L, take(r, word.length), word.length);
    if (tag == TABLE) lua_createtable(L, 0, 4);
    while (tag == TABLE && push_value(r, depth + 1)) {
        if (!push_value(r, depth + 1)) take(r, SIZE_MAX);
        lua_insert(L, -2);
        lua_rawset(L, -3);
    }
    return tag != END;
}

/* unpack(bytes, position) gives the value there and the position after it, or nothing if only a
 * part of it has come. */
int vns_unpack(lua_State *L) {
    size_t length = 0, size = 0;
    const char *bytes = luaL_checklstring(L, 1, &length);
    const size_t start = (size_t)luaL_checkinteger(L, 2) - 1;
    if (start > length || length - start < sizeof size) return 0;
    memcpy(&size, bytes + start, sizeof size);
    if (size > length - start) return 0;
    reader r = {L, bytes + start, bytes + start + size};
    take(&r, sizeof size);
    if (!push_value(&r, 0)) take(&r, SIZE_MAX);
    lua_pushinteger(L, (lua_Integer)(start + size) + 1);
    return 2;
}
