/* Reading .npz archives. The sizes that one states are checked against the file's own size first.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "io/json.h"
#include "io/npz.h"
#include "io/output.h"

bool vn_zip_ran_out(const zip_error_t *error) {
    enum { ZLIB_OUT_OF_MEMORY = -4 };
    const int code = zip_error_code_zip(error), inner = zip_error_code_system(error);
    if (code == ZIP_ER_OK) return true; /* some of its allocations fail without setting an error */
    return code == ZIP_ER_MEMORY || (code == ZIP_ER_ZLIB && inner == ZLIB_OUT_OF_MEMORY);
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* A folder, or the attributes that macOS adds when it zips one. */
static bool is_clutter(const char *member) {
    return ends_with(member, "/") ||
           (strncmp(member, "__MACOSX/", 9) == 0 && strstr(member, "/._"));
}

static vn_status explain(zip_error_t *error, vn_error *err) {
    if (vn_zip_ran_out(error)) return VN_NO_MEMORY(err);
    switch (zip_error_code_zip(error)) {
    case ZIP_ER_NOZIP:
        return VN_BAD_FILE(err, "it is truncated or damaged: the zip archive has no directory");
    case ZIP_ER_CRC: return VN_BAD_FILE(err, "it is damaged: its CRC does not match its bytes");
    case ZIP_ER_READ: return VN_SYSTEM_FAIL(err, "read it", zip_error_code_system(error));
    default: {
        const char *words = zip_error_strerror(error);
        return VN_BAD_FILE(err, "the zip archive is damaged: %s", words ? words : "");
    }
    }
}

static vn_status open_archive(vn_file *file, vn_error *err) {
    const int descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) return VN_SYSTEM_FAIL(err, "open it", errno);
    FILE *stream = fdopen(descriptor, "r");
    if (!stream) {
        close(descriptor);
        return VN_NO_MEMORY(err);
    }
    zip_error_t error;
    zip_error_init(&error);
    errno = 0;
    zip_source_t *source = zip_source_filep_create(stream, 0, -1, &error);
    if (source) file->state = zip_open_from_source(source, ZIP_RDONLY, &error);
    /* libzip calls any failure to read the directory "not a zip archive". */
    const vn_status status = file->state       ? VN_OK
                             : errno == ENOMEM ? VN_NO_MEMORY(err)
                                               : explain(&error, err);
    if (!source) fclose(stream);
    if (!file->state) zip_source_free(source);
    zip_error_fini(&error);
    return status;
}

/* Left to itself, libzip would take a name with a control character for code page 437. */
static vn_status add_member(vn_file *file, const zip_stat_t *member, vn_error *err) {
    bool is_utf8 = false;
    VN_TRY(vn_text_is_utf8(member->name, &is_utf8, err));
    const char *name =
        is_utf8 ? member->name : zip_get_name(file->state, member->index, ZIP_FL_ENC_GUESS);
    if (!name) return explain(zip_get_error(file->state), err);
    if (!is_utf8) VN_TRY(vn_text_is_utf8(name, &is_utf8, err));
    if (!is_utf8) return VN_BAD_FILE(err, "the zip archive is damaged: a name is not text");
    if (is_clutter(name)) return VN_OK;
    if (ends_with(name, "/data.pkl")) return VN_BAD_FILE(err, "not an .npz file: " VN_TORCH_CAUSE);
    const size_t length = strlen(name) - (ends_with(name, ".npy") ? strlen(".npy") : 0);
    return vn_file_add(file, name, length, member->index, err);
}

static vn_status open_npz(vn_file *file, vn_error *err) {
    VN_TRY(open_archive(file, err));
    const uint64_t count = (uint64_t)zip_get_num_entries(file->state, 0);
    VN_TRY(vn_file_reserve(file, count, err));
    uint64_t unclaimed = (uint64_t)file->size;
    for (uint64_t i = 0; i < count; i++) {
        zip_stat_t member;
        if (zip_stat_index(file->state, i, ZIP_FL_ENC_RAW, &member) != 0 || !member.name) {
            return explain(zip_get_error(file->state), err);
        }
        if (member.comp_size > unclaimed) { /* this also stops members that share their bytes */
            return VN_BAD_FILE(err, "its members claim more than the %" PRId64 " bytes it holds",
                               file->size);
        }
        unclaimed -= member.comp_size;
        VN_TRY(add_member(file, &member, err));
    }
    return VN_OK;
}

static vn_status next_bytes(void *member, void *bytes, int64_t size, vn_error *err) {
    for (int64_t done = 0; done < size;) {
        const int64_t got = zip_fread(member, (char *)bytes + done, (uint64_t)(size - done));
        if (got < 0) return explain(zip_file_get_error(member), err);
        if (got == 0) return VN_BAD_FILE(err, "it is truncated: it holds less than it claims");
        done += got;
    }
    return VN_OK;
}

static vn_status check_member(const zip_stat_t *member, vn_error *err) {
    if (member->encryption_method != ZIP_EM_NONE) return VN_BAD_FILE(err, "it is encrypted");
    const bool deflated = member->comp_method == ZIP_CM_DEFLATE;
    if (!deflated && member->comp_method != ZIP_CM_STORE) {
        return VN_BAD_FILE(err,
                           "zip compression method %d is not read: only stored and deflated are",
                           member->comp_method);
    }
    if (deflated ? member->size / VN_MOST_DEFLATED <= member->comp_size
                 : member->size == member->comp_size) {
        return VN_OK;
    }
    return VN_BAD_FILE(err,
                       "it claims %" PRIu64 " bytes, which its %" PRIu64 " %s bytes cannot hold",
                       member->size, member->comp_size, deflated ? "deflated" : "stored");
}

static vn_status describe(vn_file *file, vn_entry *entry, vn_error *err) {
    zip_stat_t facts;
    if (zip_stat_index(file->state, entry->member, ZIP_FL_ENC_RAW, &facts) != 0) {
        return explain(zip_get_error(file->state), err);
    }
    VN_TRY(check_member(&facts, err));
    zip_file_t *member = zip_fopen_index(file->state, entry->member, 0);
    if (!member) return explain(zip_get_error(file->state), err);
    const vn_status status =
        vn_npy_read_header(next_bytes, member, (int64_t)facts.size, &entry->stored, err);
    zip_fclose(member);
    return status;
}

static vn_status read_elements(zip_file_t *member, const vn_stored *stored, char *elements,
                               vn_error *err) {
    char skipped[256];
    for (int64_t at = 0; at < stored->offset; at += sizeof skipped) {
        VN_TRY(next_bytes(member, skipped, vn_min(sizeof skipped, stored->offset - at), err));
    }
    for (int64_t at = 0; at < stored->bytes; at += VN_READ_STEP) {
        const int64_t size = vn_min(VN_READ_STEP, stored->bytes - at);
        VN_TRY(next_bytes(member, elements + at, size, err));
        vn_stored_decode(stored, elements + at, size);
    }
    /* libzip checks the CRC only when it is asked to read past the end. */
    const int64_t more = zip_fread(member, skipped, 1);
    if (more < 0) return explain(zip_file_get_error(member), err);
    return more ? VN_BAD_FILE(err, "it is damaged: it inflates to more than it claims") : VN_OK;
}

static vn_status fill(vn_file *file, const vn_entry *entry, char *elements, vn_error *err) {
    zip_file_t *member = zip_fopen_index(file->state, entry->member, 0);
    if (!member) return explain(zip_get_error(file->state), err);
    const vn_status status = read_elements(member, &entry->stored, elements, err);
    zip_fclose(member);
    return status;
}

static void close_archive(void *archive) { zip_discard(archive); }

const vn_file_reader vn_npz_reader = {open_npz, describe, fill, close_archive};
