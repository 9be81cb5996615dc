/* Replacing a file in one step. The new one is written in the same folder and renamed over the old.
 * Where the file system has O_TMPFILE it gets a name only at the end, so a kill leaves nothing. */
#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { BUFFER_SIZE = 256 << 10, MOST_LINKS = 40 };

/* The path of `name` in the folder of `path`, which may be `out`. Sets errno when it fails. */
static bool beside(const char *path, const char *name, char out[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    const size_t kept = slash && name[0] != '/' ? (size_t)(slash - path) + 1 : 0;
    const size_t added = strlen(name) + 1;
    if (kept + added > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(out, path, kept);
    memcpy(out + kept, name, added);
    return true;
}

/* Unlike realpath, this follows a link to a file that is not there yet. */
static bool follow_links(const char *path, char target[PATH_MAX]) {
    if (!beside("", path, target)) return false;
    for (int links = 0; links <= MOST_LINKS; links++) {
        char next[PATH_MAX];
        const ssize_t length = readlink(target, next, sizeof next - 1);
        if (length < 0) return errno == EINVAL || errno == ENOENT;
        next[length] = '\0';
        if (!beside(target, next, target)) return false;
    }
    errno = ELOOP;
    return false;
}

/* Gives the open file `unnamed` a temporary name, or makes a new file when that is -1.
 * The result is the descriptor, or -1. */
static int take_name(vn_output *output, int unnamed, mode_t mode) {
    static atomic_uint counter;
    char name[64], source[64];
    snprintf(source, sizeof source, "/proc/self/fd/%d", unnamed);
    do {
        snprintf(name, sizeof name, ".vernier-%ld-%u.tmp", (long)getpid(), counter++);
        if (!beside(output->target, name, output->temporary)) break;
        if (unnamed < 0) {
            const int made = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
            if (made >= 0) return made;
        } else if (linkat(AT_FDCWD, source, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0) {
            return unnamed;
        }
    } while (errno == EEXIST);
    output->temporary[0] = '\0';
    return -1;
}

static int create(vn_output *output, mode_t mode) {
    char folder[PATH_MAX];
    if (!beside(output->target, ".", folder)) return -1;
    const bool can_link = access("/proc/self/fd", X_OK) == 0;
    const int unnamed = can_link ? open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode) : -1;
    return unnamed >= 0 ? unnamed : take_name(output, -1, mode);
}

/* Only root can give a file away, and a group only its members, so these may fail. A group that
 * changes gets no more than everyone had. */
static void inherit(int descriptor, const struct stat *old) {
    const bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                            fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    const mode_t mode = old->st_mode & ACCESSPERMS;
    fchmod(descriptor, same_group ? mode : mode & (~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3));
}

/* A broadcast view can be larger than any disk, and filling one to find out harms its other users.
 * Some file systems report no size at all. */
static vn_status claim_room(int descriptor, int64_t bytes, vn_error *err) {
    if (bytes < BUFFER_SIZE) return VN_OK;
    struct statvfs disk;
    if (fstatvfs(descriptor, &disk) == 0 && disk.f_blocks > 0 && disk.f_frsize > 0 &&
        (uint64_t)bytes / disk.f_frsize > disk.f_bfree) {
        return VN_BAD_FILE(
            err, "No space left on device: it needs %" PRId64 " bytes, and %" PRIu64 " are free",
            bytes, (uint64_t)disk.f_bavail * disk.f_frsize);
    }
    fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, bytes); /* only for speed */
    return VN_OK;
}

vn_status vn_output_open(vn_output *output, const char *path, int64_t least_bytes, vn_error *err) {
    *output = (vn_output){0};
    struct stat old;
    output->replaces = stat(path, &old) == 0;
    if (!output->replaces && errno != ENOENT) return VN_SYSTEM_FAIL(err, "write it", errno);
    if (!follow_links(path, output->target)) return VN_SYSTEM_FAIL(err, "write it", errno);
    if (output->replaces) {
        if (S_ISDIR(old.st_mode)) return VN_BAD_FILE(err, "it is a folder");
        if (!S_ISREG(old.st_mode)) return VN_BAD_FILE(err, "it is a pipe or a device, not a file");
        /* A rename would replace even a read-only file. */
        if (faccessat(AT_FDCWD, output->target, W_OK, AT_EACCESS) != 0) {
            return VN_SYSTEM_FAIL(err, "write it", errno);
        }
    }
    output->buffer = malloc(BUFFER_SIZE);
    if (!output->buffer) return VN_NO_MEMORY(err);
    const int descriptor = create(output, output->replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (descriptor < 0) return VN_SYSTEM_FAIL(err, "make a file in its folder", errno);
    output->stream = fdopen(descriptor, "w");
    if (!output->stream) {
        close(descriptor);
        return VN_NO_MEMORY(err);
    }
    setvbuf(output->stream, output->buffer, _IOFBF, BUFFER_SIZE);
    if (output->replaces) inherit(descriptor, &old);
    return claim_room(descriptor, least_bytes, err);
}

vn_status vn_output_write(vn_output *output, const void *bytes, int64_t size, vn_error *err) {
    if (fwrite(bytes, 1, (size_t)size, output->stream) == (size_t)size) return VN_OK;
    return VN_SYSTEM_FAIL(err, "write it", errno);
}

vn_status vn_output_commit(vn_output *output, vn_error *err) {
    const int descriptor = fileno(output->stream);
    if (fflush(output->stream) != 0) return VN_SYSTEM_FAIL(err, "write it", errno);
    /* Waiting for the disk is worth it only when a power cut could take an old file too. */
    if (output->replaces && fdatasync(descriptor) != 0 && errno != EINVAL) {
        return VN_SYSTEM_FAIL(err, "write it", errno);
    }
    if (!output->temporary[0] && take_name(output, descriptor, 0) < 0) {
        return VN_SYSTEM_FAIL(err, "make a file in its folder", errno);
    }
    FILE *stream = output->stream;
    output->stream = NULL;
    if (fclose(stream) != 0) return VN_SYSTEM_FAIL(err, "write it", errno);
    if (rename(output->temporary, output->target) != 0) {
        return VN_SYSTEM_FAIL(err, "put it in place", errno);
    }
    output->temporary[0] = '\0';
    return VN_OK;
}

void vn_output_release(vn_output *output) {
    if (output->stream) fclose(output->stream);
    if (output->temporary[0]) unlink(output->temporary);
    free(output->buffer);
}
