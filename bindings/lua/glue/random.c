/* vn.random and its generator. */
#include "glue.h"

#define RANDOM "vernier.Random"

static int make_random(lua_State *L) {
    vnl_check_count(L, 1);
    const vn_random random = {(uint64_t)vnl_check_integer(L, 1, "the seed"), 0};
    *(vn_random *)lua_newuserdatauv(L, sizeof random, 0) = random;
    luaL_setmetatable(L, RANDOM);
    return 1;
}

static vn_random *check_random(lua_State *L) {
    vn_random *random = luaL_testudata(L, 1, RANDOM);
    if (random) return random;
    vnl_raise(L, VN_ERROR_TYPE, "expected a generator, got %s; methods are called with a colon",
              vnl_describe(L, 1));
}

/* Reads (shape, {first=, second=, dtype=, device=}); the two numbers land in `numbers`. */
static vn_random_request read_request(lua_State *L, const char *first, const char *second,
                                      vn_type type, vn_argument numbers[2]) {
    const vn_parameter parameters[] = {
        {"shape", VN_TYPE_INTEGERS, VN_OR_INTEGER},
        {first, type, VN_NAMED},
        {second, type, VN_NAMED},
        {"dtype", VN_TYPE_DTYPE, VN_NAMED},
        {"device", VN_TYPE_TEXT, VN_NAMED},
        {0},
    };
    vn_argument arguments[5];
    vnl_parse(L, 2, parameters, arguments);
    numbers[0] = arguments[1];
    numbers[1] = arguments[2];
    const vn_dtype usual = type == VN_TYPE_INTEGER ? VN_INT64 : VN_FLOAT64;
    return (vn_random_request){arguments[3].type ? arguments[3].dtype : usual,
                               vnl_shape_of(L, &arguments[0]),
                               arguments[4].type ? arguments[4].text : NULL};
}

typedef vn_status (*real_draw)(vn_random *, const vn_random_request *, double, double, vn_tensor **,
                               vn_error *);

static int draw_reals(lua_State *L, const char *first, const char *second, real_draw draw) {
    vn_random *random = check_random(L);
    vn_argument numbers[2];
    const vn_random_request request = read_request(L, first, second, VN_TYPE_SCALAR, numbers);
    double values[] = {0, 1};
    for (int i = 0; i < 2; i++) {
        if (numbers[i].type)
            VNL_RUN(L, vn_scalar_store(numbers[i].scalar, VN_FLOAT64, &values[i], &err));
    }
    vn_tensor **result = vnl_push_handle(L);
    VNL_RUN(L, draw(random, &request, values[0], values[1], result, &err));
    vnl_collect_if_heavy(L);
    return 1;
}

static int uniform(lua_State *L) { return draw_reals(L, "low", "high", vn_random_uniform); }
static int normal(lua_State *L) { return draw_reals(L, "mean", "std", vn_random_normal); }

static int integers(lua_State *L) {
    vn_random *random = check_random(L);
    vn_argument ends[2];
    const vn_random_request request = read_request(L, "low", "high", VN_TYPE_INTEGER, ends);
    vn_tensor **result = vnl_push_handle(L);
    VNL_RUN(L, vn_random_integers(random, &request, ends[0].type ? &ends[0].integer : NULL,
                                  ends[1].type ? &ends[1].integer : NULL, result, &err));
    vnl_collect_if_heavy(L);
    return 1;
}

static int permutation(lua_State *L) {
    vn_random *random = check_random(L);
    vnl_check_count(L, 2);
    const int64_t count = vnl_check_integer(L, 2, "n");
    vn_tensor **result = vnl_push_handle(L);
    VNL_RUN(L, vn_random_permutation(random, count, VNL_ORIGIN, result, &err));
    vnl_collect_if_heavy(L);
    return 1;
}

void vnl_open_random(lua_State *L) {
    luaL_newmetatable(L, RANDOM);
    lua_newtable(L);
    vnl_set_functions(L, (luaL_Reg[]){{"uniform", uniform},
                                      {"normal", normal},
                                      {"integers", integers},
                                      {"permutation", permutation},
                                      {0}});
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
    vnl_register(L, VNL_PUBLIC, (luaL_Reg[]){{"random", make_random}, {0}});
}
