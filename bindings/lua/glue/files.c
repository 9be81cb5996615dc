/* vn.load and vn.save, and open files for `vernier compare` and `vernier ls`. */
#include <fnmatch.h>
#include <string.h>

#include "glue.h"

#define FILE_TYPE "vernier.File"

static const char *check_text(lua_State *L, int index, const char *name) {
    if (lua_type(L, index) != LUA_TSTRING) {
        vnl_raise(L, VN_ERROR_TYPE, "%s must be a string, got %s", name, vnl_describe(L, index));
    }
    const char *text = lua_tostring(L, index);
    if (strlen(text) != lua_rawlen(L, index))
        vnl_raise(L, VN_ERROR_VALUE, "%s holds a zero byte", name);
    return text;
}

static bool is_npy(lua_State *L, const char *path) {
    vn_file_format format = VN_FILE_NPY;
    vn_error err;
    vnl_check(L, vn_file_format_find(path, &format, &err), &err);
    return format == VN_FILE_NPY;
}

static int close_file(lua_State *L) {
    vn_file **file = luaL_checkudata(L, 1, FILE_TYPE);
    vn_file_close(*file);
    *file = NULL;
    return 0;
}

static vn_file *check_file(lua_State *L) {
    vn_file *file = *(vn_file **)luaL_checkudata(L, 1, FILE_TYPE);
    if (!file) vnl_raise(L, VN_ERROR_VALUE, "the file is closed");
    return file;
}

enum { PATH, NAME, DEVICE, METADATA, DTYPE, SHAPE, LOAD_ARGUMENTS };

static const vn_parameter load_parameters[] = {{"path", VN_TYPE_TEXT},
                                               {"name", VN_TYPE_TEXT, VN_OPTIONAL},
                                               {"device", VN_TYPE_TEXT, VN_NAMED},
                                               {"metadata", VN_TYPE_BOOLEAN, VN_NAMED},
                                               {"dtype", VN_TYPE_DTYPE, VN_NAMED},
                                               {"shape", VN_TYPE_INTEGERS, VN_NAMED},
                                               {0}};

static bool has_header(const char *path) {
    return vn_file_format_find(path, &(vn_file_format){0}, &(vn_error){0}) == VN_OK;
}

static bool is_nameless(lua_State *L, const vn_argument *arguments) {
    return arguments[DTYPE].type || is_npy(L, arguments[PATH].text);
}

/* Takes the arguments of load. */
static vn_file *push_file(lua_State *L, const vn_argument *arguments) {
    const char *path = arguments[PATH].text;
    if (!arguments[DTYPE].type != !arguments[SHAPE].type) {
        vnl_raise(L, VN_ERROR_TYPE, "raw bytes need both a dtype and a shape");
    }
    if (arguments[DTYPE].type && has_header(path)) {
        vnl_raise(L, VN_ERROR_VALUE, "dtype and shape are for raw bytes, but %s has its own", path);
    }
    vn_file **file = lua_newuserdatauv(L, sizeof(vn_file *), 0);
    *file = NULL;
    luaL_setmetatable(L, FILE_TYPE);
    if (arguments[DTYPE].type) {
        const vn_shape shape = vnl_shape_of(L, &arguments[SHAPE]);
        VNL_RUN(L, vn_file_open_raw(path, arguments[DTYPE].dtype, &shape, file, &err));
    } else {
        VNL_RUN(L, vn_file_open(path, file, &err));
    }
    return *file;
}

static void push_tensor(lua_State *L, vn_file *file, const char *name, const char *device) {
    vn_tensor **result = vnl_push_handle(L);
    VNL_RUN(L, vn_file_read(file, name, device, result, &err));
}

/* What the pool keeps is given back when memory runs short. */
static void check_room(lua_State *L, int64_t bytes) {
    if (vn_memory_can_hold((uint64_t)bytes)) return;
    lua_gc(L, LUA_GCCOLLECT);
    const int64_t pooled = vn_memory().pooled;
    if (bytes <= pooled || vn_memory_can_hold((uint64_t)(bytes - pooled))) return;
    vnl_raise(L, VN_ERROR_MEMORY,
              "the tensors take %I bytes, more memory than is available: load them by name",
              (lua_Integer)bytes);
}

/* Every header is checked, and so is the room for all, before any element is read. */
static void push_tensors(lua_State *L, vn_file *file, const char *device) {
    int64_t bytes = 0;
    const char *name = NULL;
    for (int64_t i = 0; (name = vn_file_name_at(file, i)); i++) {
        vn_dtype dtype = VN_BOOL;
        vn_shape shape;
        VNL_RUN(L, vn_file_describe(file, name, &dtype, &shape, &err));
        int64_t size = (int64_t)vn_dtype_describe(dtype)->size;
        for (int axis = 0; axis < shape.rank; axis++) size *= shape.sides[axis];
        bytes += size;
    }
    if (!device || strcmp(device, "cpu") == 0) check_room(L, bytes);
    lua_newtable(L);
    for (int64_t i = 0; (name = vn_file_name_at(file, i)); i++) {
        push_tensor(L, file, name, device);
        lua_setfield(L, -2, name);
    }
}

static void push_metadata(lua_State *L, const vn_file *file) {
    lua_newtable(L);
    const vn_file_metadata *item = NULL;
    for (int64_t i = 0; (item = vn_file_metadata_at(file, i)); i++) {
        vnl_set_text(L, item->key, item->value);
    }
}

/* Receives the file and the arguments of load. */
static int read_file(lua_State *L) {
    vn_file *file = check_file(L);
    const vn_argument *arguments = lua_touserdata(L, 2);
    const char *name = arguments[NAME].type ? arguments[NAME].text : NULL;
    const char *device = arguments[DEVICE].type ? arguments[DEVICE].text : NULL;
    if (name || is_nameless(L, arguments)) {
        push_tensor(L, file, name, device);
    } else {
        push_tensors(L, file, device);
    }
    if (!arguments[METADATA].type || !arguments[METADATA].boolean) return 1;
    push_metadata(L, file);
    return 2;
}

/* The file is closed on an error too: the collector does not know that descriptors are scarce. */
static int load(lua_State *L) {
    vn_argument arguments[LOAD_ARGUMENTS];
    vnl_parse(L, 1, load_parameters, arguments);
    push_file(L, arguments);
    const int top = lua_gettop(L);
    lua_pushcfunction(L, read_file);
    lua_pushvalue(L, top);
    lua_pushlightuserdata(L, arguments);
    const int status = lua_pcall(L, 2, LUA_MULTRET, 0);
    vn_file **file = lua_touserdata(L, top);
    vn_file_close(*file);
    *file = NULL;
    if (status != LUA_OK) return lua_error(L);
    vnl_collect_if_heavy(L);
    return lua_gettop(L) - top;
}

/* Pushes a list of the table's keys and values in turn, and counts the pairs. It keeps them alive,
 * whatever a finalizer does to the table. */
static int64_t push_pairs(lua_State *L, int table) {
    lua_Integer count = 0;
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, table); count++) {
        lua_rawseti(L, -3, 2 * count + 2);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, 2 * count + 1);
    }
    return count;
}

static const char *text_at(lua_State *L, int list, lua_Integer index, const char *name) {
    lua_rawgeti(L, list, index);
    const char *text = check_text(L, -1, name);
    lua_pop(L, 1);
    return text;
}

static void read_tensors(lua_State *L, int table, vn_file_contents *contents) {
    if (!lua_istable(L, table) || lua_rawlen(L, table) > 0) {
        vnl_raise(L, VN_ERROR_TYPE,
                  "this format holds a table of tensors by name, such as {x = x}, but got %s; one "
                  "tensor goes in .npy",
                  lua_istable(L, table) ? "a list" : vnl_describe(L, table));
    }
    contents->count = push_pairs(L, table);
    const int pairs = lua_gettop(L);
    vn_file_tensor *items = lua_newuserdatauv(L, (size_t)contents->count * sizeof *items, 0);
    for (int64_t i = 0; i < contents->count; i++) {
        items[i].name = text_at(L, pairs, 2 * i + 1, "a tensor's name");
        if (lua_rawgeti(L, pairs, 2 * i + 2) == LUA_TSTRING || lua_isfunction(L, -1)) {
            vnl_raise(L, VN_ERROR_TYPE, "Expected numeric data for '%s', got %s", items[i].name,
                      vnl_describe(L, -1));
        }
        items[i].tensor = vnl_to_tensor(L, -1);
        lua_rawseti(L, pairs, 2 * i + 2);
        lua_settop(L, pairs + 1);
    }
    contents->tensors = items;
}

static void read_metadata(lua_State *L, int table, vn_file_contents *contents) {
    if (!lua_istable(L, table)) {
        vnl_raise(L, VN_ERROR_TYPE, "metadata must be a table of strings, got %s",
                  vnl_describe(L, table));
    }
    contents->metadata_count = push_pairs(L, table);
    const int pairs = lua_gettop(L);
    vn_file_metadata *items =
        lua_newuserdatauv(L, (size_t)contents->metadata_count * sizeof *items, 0);
    for (int64_t i = 0; i < contents->metadata_count; i++) {
        items[i].key = text_at(L, pairs, 2 * i + 1, "a key of the metadata");
        items[i].value = text_at(L, pairs, 2 * i + 2, "a value of the metadata");
    }
    contents->metadata = items;
}

/* vnl_parse has no type for a table of strings. */
static void read_options(lua_State *L, int table, vn_file_contents *contents) {
    if (lua_isnil(L, table)) return;
    if (!lua_istable(L, table)) {
        vnl_raise(L, VN_ERROR_TYPE, "the options must be a table, got %s", vnl_describe(L, table));
    }
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        const char *key = check_text(L, -2, "an option's name");
        if (strcmp(key, "metadata") == 0) continue;
        if (strcmp(key, "compress") != 0) {
            vnl_raise(L, VN_ERROR_TYPE, "unknown option '%s': the options are compress, metadata",
                      key);
        }
        if (!lua_isboolean(L, -1)) {
            vnl_raise(L, VN_ERROR_TYPE, "compress must be a boolean, got %s", vnl_describe(L, -1));
        }
        contents->compress = lua_toboolean(L, -1);
    }
    lua_pushliteral(L, "metadata");
    if (lua_rawget(L, table) != LUA_TNIL) read_metadata(L, lua_gettop(L), contents);
}

static bool has_names(lua_State *L, int index) {
    if (!lua_istable(L, index) || lua_rawlen(L, index) > 0) return false;
    lua_pushnil(L);
    return lua_next(L, index) && lua_type(L, -2) == LUA_TSTRING;
}

static int save(lua_State *L) {
    vnl_check_count(L, 3);
    lua_settop(L, 3);
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    const char *path = check_text(L, 1, "path");
    vn_file_tensor only = {0};
    vn_file_contents contents = {1, &only};
    read_options(L, 3, &contents);
    if (!is_npy(L, path)) {
        read_tensors(L, 2, &contents);
    } else if (has_names(L, 2)) {
        vnl_raise(L, VN_ERROR_TYPE,
                  ".npy holds one tensor; a table of them goes in .npz or .safetensors");
    } else {
        only.tensor = vnl_to_tensor(L, 2);
    }
    VNL_RUN(L, vn_save(path, &contents, &err));
    return 0;
}

/* open_file(path, {dtype=, shape=}?) gives the file and, if they have any, the names of its tensors
 * in its own order. */
static int open_file(lua_State *L) {
    vn_argument arguments[LOAD_ARGUMENTS];
    vnl_parse(L, 1, load_parameters, arguments);
    const vn_file *file = push_file(L, arguments);
    if (is_nameless(L, arguments)) return 1;
    lua_newtable(L);
    const char *name = NULL;
    for (int64_t i = 0; (name = vn_file_listed_name_at(file, i)); i++) {
        lua_pushstring(L, name);
        lua_rawseti(L, -2, i + 1);
    }
    return 2;
}

/* check_stored(file, name?) checks the header of a tensor, and gives its dtype and shape. */
static int check_stored(lua_State *L) {
    vn_dtype dtype = VN_BOOL;
    vn_shape shape;
    VNL_RUN(L, vn_file_describe(check_file(L), lua_tostring(L, 2), &dtype, &shape, &err));
    lua_pushstring(L, vn_dtype_describe(dtype)->name);
    vnl_push_integers(L, shape.sides, shape.rank);
    return 2;
}

/* stored_encoding(file, name?) gives the type and the shape of a quantised tensor. */
static int stored_encoding(lua_State *L) {
    vn_shape shape = {0};
    lua_pushstring(L, vn_file_encoding(check_file(L), lua_tostring(L, 2), &shape));
    vnl_push_integers(L, shape.sides, shape.rank);
    return 2;
}

/* is_raw(path) */
static int is_raw(lua_State *L) {
    lua_pushboolean(L, !has_header(check_text(L, 1, "path")));
    return 1;
}

/* matches_glob(glob, name) */
static int matches_glob(lua_State *L) {
    lua_pushboolean(L, fnmatch(check_text(L, 1, "glob"), check_text(L, 2, "name"), 0) == 0);
    return 1;
}

/* read_stored(file, name?) */
static int read_stored(lua_State *L) {
    lua_settop(L, 2);
    push_tensor(L, check_file(L), lua_tostring(L, 2), NULL);
    return 1;
}

void vnl_open_files(lua_State *L) {
    vnl_register(L, VNL_PUBLIC, (luaL_Reg[]){{"load", load}, {"save", save}, {0}});
    vnl_register(L, VNL_INTERNAL,
                 (luaL_Reg[]){{"open_file", open_file},
                              {"check_stored", check_stored},
                              {"read_stored", read_stored},
                              {"stored_encoding", stored_encoding},
                              {"is_raw", is_raw},
                              {"matches_glob", matches_glob},
                              {0}});
    luaL_newmetatable(L, FILE_TYPE);
    vnl_set_functions(L, (luaL_Reg[]){{"__gc", close_file}, {"__close", close_file}, {0}});
    lua_pop(L, 1);
}
