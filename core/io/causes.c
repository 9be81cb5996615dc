/* The words of file errors, and telling what a file is when its extension misleads. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "io/file.h"

static bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

vn_quoted vn_quote(const char *text) {
    enum { LONGEST = sizeof(vn_quoted) - 16 };
    vn_quoted out = {"\""};
    size_t used = 1;
    for (; *text && used < LONGEST + (continues_character(*text) ? 3U : 0U); text++) {
        const unsigned char byte = (unsigned char)*text;
        const bool is_control = byte < ' ' || byte == 0x7F;
        used += (size_t)snprintf(out.text + used, 5, is_control ? "\\x%02X" : "%c", byte);
    }
    snprintf(out.text + used, sizeof out.text - used, *text ? "...\"" : "\"");
    return out;
}

vn_status vn_blame(vn_status status, const char *path, const char *name, vn_error *err) {
    enum { LONGEST_PATH = 230 };
    if (status == VN_OK) return VN_OK;
    const vn_error cause = *err;
    const size_t length = strlen(path);
    const char *end = path + (length > LONGEST_PATH ? length - LONGEST_PATH : 0);
    while (end > path && continues_character(*end)) end++;
    vn_error_set(err, status, "%s%s%s%s: %.1000s", end > path ? "..." : "", vn_quote(end).text,
                 name ? ", tensor " : "", name ? vn_quote(name).text : "", cause.message);
    return status;
}

void vn_error_set_system(vn_error *err, const char *action, int code) {
    char words[128];
    vn_error_set(err, code == ENOMEM ? VN_ERROR_MEMORY : VN_ERROR_FILE, "cannot %s: %s", action,
                 strerror_r(code, words, sizeof words));
}

typedef struct start {
    char bytes[512];
    size_t size;
} start;

static bool starts_with(const start *s, const char *magic) {
    return s->size >= strlen(magic) && memcmp(s->bytes, magic, strlen(magic)) == 0;
}

static bool starts_as(const start *s, vn_file_format format) {
    if (format == VN_FILE_NPY) return starts_with(s, "\x93NUMPY");
    if (format == VN_FILE_NPZ) return starts_with(s, "PK\3\4") || starts_with(s, "PK\5\6");
    if (format == VN_FILE_GGUF) return starts_with(s, "GGUF");
    if (format == VN_FILE_SHARDS) {
        return starts_with(s, VN_UTF8_MARK) || (s->bytes[0] && strchr("{ \t\r\n", s->bytes[0]));
    }
    /* A length of 64 bits, then a JSON object. A length past 2^32 is more likely to be text. */
    if (s->size <= 8) return false;
    const bool is_length = memcmp(s->bytes + 4, "\0\0\0\0", 4) == 0;
    const char first = s->bytes[8];
    if (first == '{' && (is_length || s->bytes[9] == '"' || s->bytes[9] == '}')) return true;
    return is_length && (first == ' ' || first == '\n' || first == '\t' || first == '\r');
}

static const char *identify(const start *s) {
    static const struct {
        const char *magic, *cause;
    } others[] = {
        {"version https://git-lfs", "it is a Git LFS pointer, not the data: run `git lfs pull`"},
        {"/annex/objects/", "it is a git-annex pointer, not the data: run `git annex get`"},
        {"\x80\2\x8a\nl\xfc\x9c", VN_TORCH_CAUSE},
        {"\x89HDF", "it is an HDF5 file"},
        {"GGUF", "it is a GGUF file: rename it to .gguf"},
        {"\xff\xfe", "it is UTF-16 text: save it as UTF-8"},
        {"MATLAB", "it is a MATLAB file"},
        {"\x1f\x8b", "it is compressed with gzip: unpack it first"},
        {"<!DOCTYPE", "it is a web page, as a failed download leaves"},
        {"<!doctype", "it is a web page, as a failed download leaves"},
        {"<html", "it is a web page, as a failed download leaves"},
        {"\xef\xbf\xbdNUMPY", "it was damaged by being copied as text"},
        {"\xc2\x93NUMPY", "it was damaged by being copied as text"},
    };
    if (starts_as(s, VN_FILE_NPY)) return "it is an .npy file: rename it";
    if (starts_as(s, VN_FILE_NPZ)) {
        if (memmem(s->bytes, s->size, "/data.pkl", 9)) return VN_TORCH_CAUSE;
        return "it is a zip archive: if it holds arrays, rename it to .npz";
    }
    if (starts_as(s, VN_FILE_SAFETENSORS)) return "it is a .safetensors file: rename it";
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (starts_with(s, others[i].magic)) return others[i].cause;
    }
    if (s->size <= 8) return "it is truncated, too short for a header";
    if (starts_with(s, "\x80") && s->bytes[1] >= 2 && s->bytes[1] <= 5) {
        return "it is a Python pickle, and those are never read";
    }
    return "it does not start with the magic bytes or the header of one";
}

vn_status vn_file_check_start(const vn_file *file, vn_error *err) {
    static const char *const kinds[] = {[VN_FILE_NPY] = "an .npy",
                                        [VN_FILE_NPZ] = "an .npz",
                                        [VN_FILE_SAFETENSORS] = "a .safetensors",
                                        [VN_FILE_SHARDS] = "an .index.json",
                                        [VN_FILE_GGUF] = "a .gguf"};
    if (file->size == 0) return VN_BAD_FILE(err, "it is empty: truncated to 0 bytes");
    start s = {.size = (size_t)vn_min(file->size, sizeof s.bytes)};
    VN_TRY(vn_file_bytes(file, 0, s.bytes, (int64_t)s.size, err));
    if (starts_as(&s, file->format)) return VN_OK;
    return VN_BAD_FILE(err, "not %s file: %s", kinds[file->format], identify(&s));
}
