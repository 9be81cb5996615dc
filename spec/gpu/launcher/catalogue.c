/* Goes through one share of the catalogue of kernels.
 *   catalogue names 0 1             prints every kernel's name
 *   catalogue source SHARE SHARES   prints CUDA C++ that defines the kernels for the simulator
 *   catalogue check SHARE SHARES    has NVRTC check them all, and make machine code of a sample
 *   catalogue compile SHARE SHARES  has it make machine code of them all
 *   catalogue cache SHARE SHARES    fills the disk cache with them, one by one as the plugin would
 * The last three print how many they did. They are for sm_90, or for $VERNIER_ARCHITECTURE. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compile.h"
#include "variants.h"

/* Elementwise kernels differ only in a formula, and are nine in ten of all. */
enum { BATCH = 256, USUAL_ARCHITECTURE = 90, ELEMENTWISE_SAMPLE = 47 };

static int architecture(void) {
    const char *given = getenv("VERNIER_ARCHITECTURE");
    return given ? (int)strtol(given, NULL, 10) : USUAL_ARCHITECTURE;
}

/* The kernels share a header, so each is compiled with what it would have alone. */
static bool compile_batch(const vn_variant_text *kernels, int count, bool makes_code) {
    char *source = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&source, &size);
    if (!text) return false;
    fprintf(text, "#include \"%s\"\n", kernels[0].header);
    for (int i = 0; i < count; i++) fputs(kernels[i].definition, text);
    fclose(text);
    vn_image image = {0};
    vn_error err;
    bool sound = vn_compile(source, architecture(), makes_code ? &image : NULL, &err) == VN_OK;
    if (!sound) fprintf(stderr, "%s and those after it: %s\n", kernels[0].name, err.message);
    for (int i = 0; sound && makes_code && i < count; i++) {
        const char *name = kernels[i].name;
        sound = memmem(image.bytes, image.size, name, strlen(name) + 1) != NULL;
        if (!sound) fprintf(stderr, "%s is not in the cubin\n", name);
    }
    free(image.bytes);
    free(source);
    return sound;
}

static bool compile_all(const vn_variant_text *kernels, int count, bool makes_code) {
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && end - first < BATCH &&
               strcmp(kernels[end].header, kernels[first].header) == 0) {
            end++;
        }
        if (!compile_batch(kernels + first, end - first, makes_code)) return false;
    }
    return true;
}

static bool check_all(vn_variant_text *kernels, int count) {
    if (!compile_all(kernels, count, false)) return false;
    int sampled = 0;
    for (int i = 0; i < count; i++) {
        const bool is_elementwise = strcmp(kernels[i].header, "kernels/map.cuh") == 0;
        if (!is_elementwise || i % ELEMENTWISE_SAMPLE == 0) kernels[sampled++] = kernels[i];
    }
    return compile_all(kernels, sampled, true);
}

static bool cache_all(const vn_variant_text *kernels, int count) {
    for (int i = 0; i < count; i++) {
        vn_image image;
        vn_error err;
        const bool sound =
            vn_cached_image(&kernels[i], architecture(), false, &image, &err) == VN_OK;
        free(image.bytes);
        if (!sound) return fprintf(stderr, "%s: %s\n", kernels[i].name, err.message), false;
    }
    return true;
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
    bool sound = true;
    if (strcmp(words[1], "source") == 0) {
        print_source(kernels, chosen);
    } else if (strcmp(words[1], "names") == 0) {
        for (int i = 0; i < chosen; i++) puts(kernels[i].name);
    } else {
        sound = strcmp(words[1], "check") == 0   ? check_all(kernels, chosen)
                : strcmp(words[1], "cache") == 0 ? cache_all(kernels, chosen)
                                                 : compile_all(kernels, chosen, true);
        if (sound) printf("%d\n", chosen);
    }
    free(kernels);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
