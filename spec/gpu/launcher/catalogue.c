/* Goes through one share of the catalogue of kernels.
 *   catalogue names 0 1             prints every kernel's name
 *   catalogue source SHARE SHARES   prints C++ that defines the kernels for the host launcher
 *   catalogue compile SHARE SHARES  compiles them with NVRTC for sm_90 and prints their number */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compile.h"
#include "variants.h"

enum { BATCH = 64, ARCHITECTURE = 90 };

/* Kernels that share a header, so that each is compiled with what it would have alone. */
typedef struct batch {
    vn_variant_text kernels[BATCH];
    int count;
} batch;

static void write_batch(const batch *b, FILE *out) {
    fprintf(out, "#include \"%s\"\n", b->kernels[0].header);
    for (int i = 0; i < b->count; i++) fputs(b->kernels[i].definition, out);
}

static bool compile_batch(const batch *b) {
    char *source = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&source, &size);
    if (!text) return false;
    write_batch(b, text);
    fclose(text);
    vn_image image;
    vn_error err;
    bool sound = vn_compile(source, ARCHITECTURE, &image, &err) == VN_OK;
    if (!sound) fprintf(stderr, "%s and those after it: %s\n", b->kernels[0].name, err.message);
    for (int i = 0; sound && i < b->count; i++) {
        const char *name = b->kernels[i].name;
        sound = memmem(image.bytes, image.size, name, strlen(name) + 1) != NULL;
        if (!sound) fprintf(stderr, "%s is not in the cubin\n", name);
    }
    free(image.bytes);
    free(source);
    return sound;
}

static int compile_all(const vn_variant_text *kernels, int count) {
    static batch b;
    for (int i = 0; i < count; i++) {
        b.kernels[b.count++] = kernels[i];
        const bool ends = i + 1 == count || strcmp(kernels[i + 1].header, kernels[i].header) != 0;
        if (!ends && b.count < BATCH) continue;
        if (!compile_batch(&b)) return EXIT_FAILURE;
        b.count = 0;
    }
    printf("%d\n", count);
    return EXIT_SUCCESS;
}

static void print_source(const vn_variant_text *kernels, int count) {
    puts("#include \"device.hpp\"");
    for (int i = 0; i < count; i++) {
        if (i == 0 || strcmp(kernels[i].header, kernels[i - 1].header) != 0) {
            printf("#include \"%s\"\n", kernels[i].header);
        }
        printf("%sLAUNCHABLE(%s)\n", kernels[i].definition, kernels[i].name);
    }
}

int main(int count, char **words) {
    if (count != 4) return 2;
    const long share = strtol(words[2], NULL, 10), shares = strtol(words[3], NULL, 10);
    int total = 0, chosen = 0;
    for (int i = 0; i < VN_VARIANT_LIMIT; i++) total += vn_variant_exists(vn_variant_at(i));
    vn_variant_text *kernels = calloc((size_t)total + 1, sizeof *kernels);
    if (!kernels) return EXIT_FAILURE;
    for (int i = 0, seen = 0; i < VN_VARIANT_LIMIT; i++) {
        if (vn_variant_exists(vn_variant_at(i)) && seen++ * shares / total == share) {
            vn_variant_describe(vn_variant_at(i), &kernels[chosen++]);
        }
    }
    int status = EXIT_SUCCESS;
    if (strcmp(words[1], "compile") == 0) {
        status = compile_all(kernels, chosen);
    } else if (strcmp(words[1], "source") == 0) {
        print_source(kernels, chosen);
    } else {
        for (int i = 0; i < chosen; i++) puts(kernels[i].name);
    }
    free(kernels);
    return status;
}
