/* Compiles a user's .cu file with NVRTC. The process ends straight after, which frees everything.
 */
#include <nvrtc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compile.h"

/* NVRTC has the functions of these headers built in, but not the files, their types or their
 * macros. */
static const char INTEGERS[] =
    "#pragma once\n"
    "typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long "
    "int64_t;\n"
    "typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;\n"
    "typedef unsigned long uint64_t; typedef long intptr_t; typedef unsigned long uintptr_t;\n"
    "#define INT32_MAX 2147483647\n#define INT32_MIN (-INT32_MAX - 1)\n"
    "#define INT64_MAX 9223372036854775807L\n#define INT64_MIN (-INT64_MAX - 1)\n"
    "#define UINT32_MAX 4294967295U\n#define UINT64_MAX 18446744073709551615UL\n"
    "#define INT_MAX INT32_MAX\n#define INT_MIN INT32_MIN\n#define UINT_MAX UINT32_MAX\n";
static const char REALS[] =
    "#pragma once\n"
    "#define INFINITY __int_as_float(0x7f800000)\n#define NAN __int_as_float(0x7fc00000)\n"
    "#define M_PI 3.14159265358979323846\n"
    "#define FLT_MAX 0x1.fffffep127f\n#define FLT_MIN 0x1p-126f\n#define FLT_EPSILON 0x1p-23f\n"
    "#define DBL_MAX 0x1.fffffffffffffp1023\n#define DBL_MIN 0x1p-1022\n"
    "#define DBL_EPSILON 0x1p-52\n";
static const char *const header_names[] = {"stdint.h", "cstdint", "limits.h", "climits",
                                           "math.h",   "cmath",   "float.h",  "cfloat",
                                           "stddef.h", "stdio.h", "assert.h", "cuda_runtime.h"};
#define SAME_AS(name) "#include <" name ">\n"
static const char *const header_texts[] = {INTEGERS,
                                           SAME_AS("stdint.h"),
                                           SAME_AS("stdint.h"),
                                           SAME_AS("stdint.h"),
                                           REALS,
                                           SAME_AS("math.h"),
                                           SAME_AS("math.h"),
                                           SAME_AS("math.h"),
                                           "",
                                           "",
                                           "",
                                           SAME_AS("math.h")};
enum { HEADERS = sizeof header_names / sizeof *header_names, MOST_OPTIONS = 256 };

static _Noreturn void fail(const char *what, const char *why) {
    printf("%s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

static void check(nvrtcResult result) {
    if (result != NVRTC_SUCCESS) fail("NVRTC", nvrtcGetErrorString(result));
}

/* One of a program's products, with a zero after it. */
static char *fetch(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
                   nvrtcResult (*get)(nvrtcProgram, char *), size_t *size) {
    check(measure(program, size));
    char *bytes = calloc(*size + 1, 1);
    if (!bytes) fail("NVRTC", "no memory for its output");
    check(get(program, bytes));
    return bytes;
}

/* `name` may be NULL. */
static bool build(nvrtcProgram *program, const char *path, const char *name, int count,
                  const char **options) {
    FILE *file = fopen(path, "rb");
    char *source = NULL;
    size_t capacity = 0;
    if (!file || getdelim(&source, &capacity, '\0', file) < 0) fail(path, "unreadable or empty");
    fclose(file);
    check(nvrtcCreateProgram(program, source, path, HEADERS, header_texts, header_names));
    free(source);
    if (name) check(nvrtcAddNameExpression(*program, name));
    return nvrtcCompileProgram(*program, count, options) == NVRTC_SUCCESS;
}

/* Without the name, it is plain whether the file is at fault or only lacks the kernel. */
static int explain(const char *path, int count, const char **options) {
    nvrtcProgram program = NULL;
    size_t size = 0;
    const bool compiles = build(&program, path, NULL, count, options);
    char *text = compiles ? fetch(program, nvrtcGetPTXSize, nvrtcGetPTX, &size)
                          : fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog, &size);
    if (!compiles) fputs(text, stdout);
    for (const char *at = text; compiles && (at = strstr(at, ".entry "));) {
        at += strlen(".entry ");
        printf("%.*s\n", (int)strcspn(at, "( \n"), at);
    }
    free(text);
    return compiles ? VNW_EXIT_NO_SYMBOL : EXIT_FAILURE;
}

int vnw_compile(int count, char **words, int architecture) {
    if (count < 3 || count > MOST_OPTIONS) fail("compile", "too few or too many words");
    char target[48];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architecture);
    const char *options[MOST_OPTIONS];
    int used = 0;
    bool has_target = false;
    for (int i = 3; i < count; i++) {
        options[used++] = words[i];
        has_target = has_target || strstr(words[i], "-arch") != NULL;
    }
    if (!has_target) options[used++] = target;
    options[used++] = "--include-path=" VN_CUDA_HEADERS;
    options[used++] = "--include-path=" VN_CUDA_HEADERS "/cccl";
    nvrtcProgram program = NULL;
    if (!build(&program, words[0], words[1], used, options))
        return explain(words[0], used, options);
    const char *mangled = NULL;
    check(nvrtcGetLoweredName(program, words[1], &mangled));
    size_t size = 0;
    char *image = fetch(program, nvrtcGetCUBINSize, nvrtcGetCUBIN, &size);
    if (size == 0) fail("NVRTC", "it made no machine code; name an sm_ architecture");
    FILE *file = fopen(words[2], "wb");
    if (!file || fwrite(image, 1, size, file) != size || fclose(file) != 0) {
        fail(words[2], "cannot be written");
    }
    free(image);
    puts(mangled);
    return EXIT_SUCCESS;
}
