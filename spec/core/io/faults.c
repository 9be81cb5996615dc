/* The C API of files, with each allocation failing in turn, and on a file system that has no
 * O_TMPFILE. It works in the current folder, and prints only what goes wrong. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vernier/vernier.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define REAL(name) __interceptor_##name
#define FORGIVE(block) __lsan_ignore_object(block)
#else
#define REAL(name) __libc_##name
#define FORGIVE(block) ((void)(block))
#endif
#define UNWATCHED __attribute__((no_sanitize("address", "undefined")))

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *block, size_t size);

static long countdown; /* the allocation that takes it to 0 fails */
static bool without_tmpfile;
static vn_error err;

/* The last block that was given while counting, who asked for it, and who was then refused. */
static void *last_block, *last_caller, *refused_caller;

UNWATCHED static bool fails(void *caller) {
    if (countdown <= 0 || --countdown > 0) return false;
    refused_caller = caller;
    errno = ENOMEM;
    return true;
}

UNWATCHED void *malloc(size_t size) {
    if (fails(__builtin_return_address(0))) return NULL;
    void *block = REAL(malloc)(size);
    if (countdown > 0) last_block = block, last_caller = __builtin_return_address(0);
    return block;
}

UNWATCHED void *calloc(size_t count, size_t size) {
    return fails(NULL) ? NULL : REAL(calloc)(count, size);
}

UNWATCHED void *realloc(void *block, size_t size) {
    return fails(NULL) ? NULL : REAL(realloc)(block, size);
}

int open(const char *path, int flags, ...) {
    const bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = is_unnamed || flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (!is_unnamed || !without_tmpfile) return openat(AT_FDCWD, path, flags, mode);
    errno = EOPNOTSUPP;
    return -1;
}

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool holds, const char *text, int line) {
    if (holds) return;
    printf("line %d: %s; the last error was: %s\n", line, text, err.message);
    exit(1);
}

static int count_entries(const char *path) {
    DIR *folder = opendir(path);
    CHECK(folder != NULL);
    int count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

#define NAME "a name that is longer than the first buffers of the JSON lexer"

enum { SIDE = 30, SIZE = SIDE * SIDE };

static vn_tensor *old, *transposed;

static vn_tensor *make_transposed(void) {
    float values[SIZE];
    for (int i = 0; i < SIZE; i++) values[i] = (float)i;
    const vn_shape shape = {2, {SIDE, SIDE}};
    vn_tensor *dense = NULL, *view = NULL;
    CHECK(!vn_tensor_from_bytes(VN_FLOAT32, &shape, values, sizeof values, NULL, &dense, &err));
    const vn_argument arguments[] = {{VN_TYPE_TENSOR, .tensor = dense},
                                     {VN_TYPE_INTEGERS, 2, .integers = (int64_t[]){1, 0}}};
    CHECK(!vn_op_call(vn_op_find("permute_dims"), arguments, 2, 0, &view, &err));
    vn_tensor_release(dense);
    return view;
}

typedef struct form {
    const char *path, *name;
    bool compress, metadata;
} form;

static vn_status save(const form *f, vn_tensor *x) {
    const vn_file_tensor tensors[] = {{f->name, x}, {"other", old}};
    const vn_file_metadata metadata = {"key", NAME NAME};
    const vn_file_contents contents = {f->name ? 2 : 1, tensors, f->metadata, &metadata,
                                       f->compress};
    return vn_save(f->path, &contents, &err);
}

/* Releases `loaded`. */
static bool is_same(vn_tensor *expected, vn_tensor *loaded) {
    vn_comparison result;
    CHECK(!vn_compare(expected, loaded, &(vn_tolerance){0}, &result, NULL, &err));
    vn_tensor_release(loaded);
    return result.verdict == VN_MATCH;
}

static bool holds(const form *f, vn_tensor *expected) {
    vn_file *file = NULL;
    vn_tensor *loaded = NULL;
    CHECK(!vn_file_open(f->path, &file, &err));
    const vn_file_metadata *item = vn_file_metadata_at(file, 0);
    CHECK(f->metadata ? item && strcmp(item->value, NAME NAME) == 0 : !item);
    CHECK(!vn_file_read(file, f->name, NULL, &loaded, &err));
    vn_file_close(file);
    return is_same(expected, loaded);
}

static bool is_libzip(void *caller) {
    Dl_info place;
    return caller && dladdr(caller, &place) && strstr(place.dli_fname, "libzip");
}

/* Stops failing, and tells whether an allocation did. */
static bool has_failed(void) {
    const bool failed = countdown == 0;
    countdown = 0;
    /* When libzip 1.7 cannot make one of its inner sources, it loses the context that it allocated
     * just before, which no caller can reach. That block alone is forgiven. */
    if (failed && is_libzip(refused_caller) && is_libzip(last_caller)) FORGIVE(last_block);
    return failed;
}

/* A library may get by without an allocation, and then the result must be right. */
static void fail_each_allocation(const form *f) {
    bool failed = true;
    for (long turn = 1; failed; turn++) {
        unlink(f->path);
        countdown = turn;
        const vn_status status = save(f, transposed);
        failed = has_failed();
        CHECK(failed || turn > 3);
        CHECK(status == VN_OK ? holds(f, transposed) : failed && status == VN_ERROR_MEMORY);
        CHECK(count_entries(".") == 2 + (status == VN_OK));
    }
    failed = true;
    for (long turn = 1; failed; turn++) {
        vn_tensor *loaded = NULL;
        countdown = turn;
        const vn_status status = vn_load(f->path, f->name, NULL, &loaded, &err);
        failed = has_failed();
        CHECK(failed || turn > 3);
        CHECK(status == VN_OK ? is_same(transposed, loaded)
                              : failed && status == VN_ERROR_MEMORY && !loaded);
    }
}

static void fail_a_write(const form *f) {
    CHECK(!save(f, old));
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){512, limit.rlim_max});
    const vn_status status = save(f, transposed);
    setrlimit(RLIMIT_FSIZE, &limit);
    CHECK(status == VN_ERROR_FILE && holds(f, old) && count_entries(".") == 3);
    CHECK(!save(f, transposed) && holds(f, transposed) && count_entries(".") == 3);
}

/* Root may write any file, so it gives that up for a moment. */
static void respect_read_only(const form *f) {
    enum { NOBODY = 65534 };
    CHECK(!save(f, old) && chmod(f->path, 0444) == 0 && chmod(".", 0777) == 0);
    const bool is_root = geteuid() == 0;
    if (is_root && seteuid(NOBODY) != 0) return;
    CHECK(save(f, transposed) == VN_ERROR_FILE && strstr(err.message, "Permission denied"));
    CHECK(holds(f, old) && (!is_root || seteuid(0) == 0));
}

static void refuse_bad_contents(void) {
    const vn_file_tensor twins[] = {{"a", old}, {"a", old}}, unnamed = {NULL, old};
    CHECK(vn_save("x.npz", &(vn_file_contents){2, twins}, &err) == VN_ERROR_VALUE);
    CHECK(vn_save("x.npy", &(vn_file_contents){2, twins}, &err) == VN_ERROR_VALUE);
    CHECK(vn_save("x.npz", &(vn_file_contents){1, &unnamed}, &err) == VN_ERROR_VALUE);
    CHECK(vn_save("x.npz", &(vn_file_contents){-1}, &err) == VN_ERROR_VALUE);
    CHECK(vn_save("x.npz", &(vn_file_contents){.reserved = {1}}, &err) == VN_ERROR_VALUE);
    CHECK(vn_save(NULL, &(vn_file_contents){0}, &err) == VN_ERROR_VALUE);
    CHECK(count_entries(".") == 2);
}

int main(void) {
    static const form forms[] = {{"x.npy"},
                                 {"x.npz", NAME},
                                 {"x.npz", NAME, .compress = true},
                                 {"x.safetensors", NAME, .metadata = true}};
    signal(SIGXFSZ, SIG_IGN);
    CHECK(!vn_tensor_from_bytes(VN_INT8, &(vn_shape){0}, "7", 1, NULL, &old, &err));
    transposed = make_transposed();
    const int descriptors = count_entries("/proc/self/fd");
    for (size_t i = 0; i < 2 * sizeof forms / sizeof *forms; i++) {
        const form *f = &forms[i / 2];
        without_tmpfile = i % 2;
        fail_each_allocation(f);
        fail_a_write(f);
        respect_read_only(f);
        unlink(f->path);
    }
    refuse_bad_contents();
    vn_tensor_release(transposed);
    vn_tensor_release(old);
    CHECK(vn_memory().tensors == 0 && count_entries("/proc/self/fd") == descriptors);
    return 0;
}
