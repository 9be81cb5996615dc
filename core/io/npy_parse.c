/* The dictionary in an .npy header, such as {'descr': '<f4', 'fortran_order': False, 'shape':
 * (3,)}. Writers differ in quotes, spaces, commas and the order of keys; Python 2 added u'' and 3L.
 */
#include <string.h>

#include "io/npy.h"

/* A dtype is spelt by its code, its letter or its name. */
static const struct {
    const char *code, *letter;
} spellings[VN_DTYPE_COUNT] = {
#define VN_DTYPE(ID, name, KIND, Stored, Value, PART, bits, precision, least, most, features,      \
                 code, letter, ...)                                                                \
    [VN_##ID] = {code, letter},
#include "formulas/dtypes.def"
};

const char *vn_npy_code(vn_dtype dtype) { return spellings[dtype].code; }

typedef struct word {
    char text[64];
} word;

static void skip_spaces(const char **at) { *at += strspn(*at, " \t\r\n"); }

static bool take(const char **at, const char *token) {
    skip_spaces(at);
    if (strncmp(*at, token, strlen(token)) != 0) return false;
    *at += strlen(token);
    return true;
}

static vn_status malformed(const char *at, const char *wanted, vn_error *err) {
    word found = {0};
    for (size_t i = 0; i < 24 && at[i] && at[i] != '\n'; i++) {
        found.text[i] = (char)(at[i] & 0x80 ? '?' : at[i]);
    }
    return VN_BAD_FILE(err, "the header is malformed: expected %s at %s", wanted,
                       *at ? vn_quote(found.text).text : "its end");
}

static vn_status read_string(const char **at, word *out, vn_error *err) {
    skip_spaces(at);
    const char *open = *at + (**at == 'u');
    const char *close = *open == '\'' || *open == '"' ? strchr(open + 1, *open) : NULL;
    if (!close || (size_t)(close - open) > sizeof *out)
        return malformed(*at, "a short string", err);
    *out = (word){0};
    memcpy(out->text, open + 1, (size_t)(close - open - 1));
    *at = close + 1;
    return VN_OK;
}

static const char *why_unsupported(const char *code) {
    if (strcmp(code, "V2") == 0 || strcmp(code, "bfloat16") == 0) {
        return "NumPy has no bfloat16, and stores it as untyped bytes. Use .safetensors, or save "
               "x.view('uint16') and bitcast it";
    }
    if (strcmp(code, "f16") == 0 || strcmp(code, "f12") == 0 || strcmp(code, "c32") == 0) {
        return "it is a long double. Convert it to float64 or complex128 first";
    }
    switch (code[0]) {
    case 'O':
        return "it is an object array, which is pickled, and pickles are never read. Save arrays "
               "of numbers, each under its own name in an .npz";
    case 'S':
    case 'U': return "it holds strings";
    case 'M':
    case 'm': return "it holds dates or times. Save x.view('int64')";
    case 'V': return "it holds untyped bytes";
    default: return "the dtype is unknown";
    }
}

static vn_status read_dtype(const char **at, vn_stored *out, vn_error *err) {
    if (take(at, "[") || take(at, "(") || take(at, "{")) {
        return VN_BAD_FILE(err, "unsupported dtype: it is a structured array. Save each field "
                                "under its own name in an .npz");
    }
    word descr = {0};
    VN_TRY(read_string(at, &descr, err));
    const char *code = descr.text + (descr.text[0] && strchr("<>|=", descr.text[0]));
    out->big_endian = descr.text[0] == '>';
    for (out->dtype = 0; out->dtype < VN_DTYPE_COUNT; out->dtype++) {
        if (!spellings[out->dtype].code) continue;
        if (strcmp(code, spellings[out->dtype].code) == 0 ||
            strcmp(code, spellings[out->dtype].letter) == 0 ||
            strcmp(code, vn_dtype_name(out->dtype)) == 0) {
            return VN_OK;
        }
    }
    return VN_BAD_FILE(err, "unsupported dtype %s: %s", vn_quote(descr.text).text,
                       why_unsupported(code));
}

static vn_status read_order(const char **at, vn_stored *out, vn_error *err) {
    out->fortran_order = take(at, "True");
    return out->fortran_order || take(at, "False") ? VN_OK : malformed(*at, "True or False", err);
}

static vn_status read_side(const char **at, int64_t *side, vn_error *err) {
    if (take(at, "-")) return VN_BAD_FILE(err, "the header's shape has a negative side");
    if (**at < '0' || **at > '9') return malformed(*at, "a side of the shape", err);
    for (*side = 0; **at >= '0' && **at <= '9'; ++*at) {
        if (__builtin_mul_overflow(*side, 10, side) ||
            __builtin_add_overflow(*side, **at - '0', side)) {
            return VN_BAD_FILE(err, "the header claims a shape that no file can hold");
        }
    }
    take(at, "L");
    return VN_OK;
}

static vn_status read_shape(const char **at, vn_stored *out, vn_error *err) {
    const char *close = take(at, "(") ? ")" : take(at, "[") ? "]" : NULL;
    if (!close) return malformed(*at, "a shape", err);
    vn_shape *shape = &out->shape;
    for (shape->rank = 0; !take(at, close); shape->rank++) {
        int64_t side = 0;
        VN_TRY(read_side(at, &side, err));
        if (shape->rank == VN_MAX_RANK) {
            return VN_BAD_FILE(err, "it has too many axes: rank is at most %d", VN_MAX_RANK);
        }
        shape->sides[shape->rank] = side;
        if (!take(at, ",") && **at != *close) return malformed(*at, "a comma in the shape", err);
    }
    return VN_OK;
}

vn_status vn_npy_parse(const char *text, size_t size, vn_stored *out, vn_error *err) {
    enum { KEYS = 3 };
    static const struct {
        const char *key;
        vn_status (*read)(const char **at, vn_stored *out, vn_error *err);
    } fields[KEYS] = {{"descr", read_dtype}, {"fortran_order", read_order}, {"shape", read_shape}};
    bool seen[KEYS] = {false};
    const char *at = text;
    if (!take(&at, "{")) return malformed(at, "a dictionary", err);
    while (!take(&at, "}")) {
        word key = {0};
        VN_TRY(read_string(&at, &key, err));
        int i = 0;
        while (i < KEYS && strcmp(key.text, fields[i].key) != 0) i++;
        if (i == KEYS || seen[i]) {
            return VN_BAD_FILE(err, "the header has the %s key %s",
                               i == KEYS ? "unknown" : "duplicate", vn_quote(key.text).text);
        }
        seen[i] = true;
        if (!take(&at, ":")) return malformed(at, "a colon", err);
        VN_TRY(fields[i].read(&at, out, err));
        if (!take(&at, ",") && *at != '}') return malformed(at, "a comma", err);
    }
    skip_spaces(&at);
    if (at != text + size) return malformed(at, "only spaces after the dictionary", err);
    for (int i = 0; i < KEYS; i++) {
        if (!seen[i]) return VN_BAD_FILE(err, "the header lacks the key \"%s\"", fields[i].key);
    }
    return VN_OK;
}
