/* Writing .npz archives. libzip pulls each member from a source and pushes the archive into
 * another, all within zip_close. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/npz.h"
#include "io/output.h"

enum { LONGEST_NAME = UINT16_MAX - 4, NUMPY_LEVEL = 6, FIRST_OF_1980 = 1 << 5 | 1 };

typedef struct job {
    vn_output *output;
    vn_status status; /* of the sources, which libzip could not pass on */
    vn_error *err;
    vn_npy_header header; /* of the member that is being written */
    vn_piece piece;       /* what is left of its header, or of its latest piece */
} job;

typedef struct member {
    job *job;
    vn_tensor *x;
} member;

static zip_int64_t give_error(void *data, zip_uint64_t size, int code, int system_code) {
    zip_error_t error;
    zip_error_init(&error);
    zip_error_set(&error, code, system_code);
    return zip_error_to_data(&error, data, size);
}

static zip_int64_t give_bytes(job *j, vn_tensor *x, void *data, int64_t most) {
    if (j->piece.size == 0 && j->status == VN_OK) {
        j->status = vn_piece_advance(&j->piece, x, j->err);
    }
    if (j->status != VN_OK) return -1;
    const int64_t size = vn_min(most, j->piece.size);
    if (size == 0) return 0;
    memcpy(data, j->piece.bytes, (size_t)size);
    j->piece.bytes += size;
    j->piece.size -= size;
    return size;
}

static zip_int64_t serve_member(void *context, void *data, zip_uint64_t size,
                                zip_source_cmd_t command) {
    const member *m = context;
    job *j = m->job;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_OPEN:
        vn_tensor_release(j->piece.copy);
        j->header = vn_npy_header_for(m->x);
        j->piece = (vn_piece){j->header.bytes, j->header.size};
        return 0;
    case ZIP_SOURCE_READ: return give_bytes(j, m->x, data, (int64_t)size);
    case ZIP_SOURCE_STAT: {
        zip_stat_t *facts = data;
        facts->size = (uint64_t)(vn_npy_header_for(m->x).size + vn_stored_bytes(m->x));
        facts->valid |= ZIP_STAT_SIZE;
        return sizeof *facts;
    }
    case ZIP_SOURCE_ERROR: return give_error(data, size, ZIP_ER_INTERNAL, 0);
    default: return 0;
    }
}

static zip_int64_t serve_archive(void *context, void *data, zip_uint64_t size,
                                 zip_source_cmd_t command) {
    job *j = context;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: return -1; /* with ENOENT, this says that the archive is new */
    case ZIP_SOURCE_ERROR: return give_error(data, size, ZIP_ER_READ, ENOENT);
    case ZIP_SOURCE_WRITE:
        if (j->status == VN_OK) j->status = vn_output_write(j->output, data, (int64_t)size, j->err);
        return j->status == VN_OK ? (zip_int64_t)size : -1;
    case ZIP_SOURCE_SEEK_WRITE: {
        const zip_source_args_seek_t *to = data;
        if (fseeko(j->output->stream, to->offset, to->whence) == 0) return 0;
        j->status = VN_SYSTEM_FAIL(j->err, "write it", errno);
        return -1;
    }
    case ZIP_SOURCE_TELL_WRITE: return ftello(j->output->stream);
    default: return 0;
    }
}

/* The date and the permissions are fixed, so that the same tensors give the same bytes. */
static bool add_member(zip_t *archive, member *m, const char *name, bool compress) {
    char *full_name = NULL;
    if (asprintf(&full_name, "%s.npy", name) < 0) {
        zip_error_set(zip_get_error(archive), ZIP_ER_MEMORY, 0);
        return false;
    }
    zip_source_t *source = zip_source_function(archive, serve_member, m);
    const int64_t added = source ? zip_file_add(archive, full_name, source, ZIP_FL_ENC_UTF_8) : -1;
    free(full_name);
    if (added < 0) {
        zip_source_free(source);
        return false;
    }
    const uint64_t index = (uint64_t)added;
    return zip_set_file_compression(archive, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                    compress ? NUMPY_LEVEL : 0) == 0 &&
           zip_file_set_dostime(archive, index, 0, FIRST_OF_1980, 0) == 0 &&
           zip_file_set_external_attributes(archive, index, 0, ZIP_OPSYS_UNIX,
                                            (uint32_t)(S_IFREG | 0644) << 16) == 0;
}

static vn_status write_members(job *j, member *members, const vn_saving *saving, vn_error *err) {
    zip_source_t *source = zip_source_function_create(serve_archive, j, NULL);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_CREATE, NULL) : NULL;
    if (!archive) {
        zip_source_free(source);
        return VN_NO_MEMORY(err);
    }
    bool added = true;
    for (int64_t i = 0; added && i < saving->count; i++) {
        members[i] = (member){j, saving->tensors[i].tensor};
        added = add_member(archive, &members[i], saving->tensors[i].name, saving->compress);
    }
    if (added && zip_close(archive) == 0) return j->status;
    vn_status status = j->status;
    if (status == VN_OK) {
        status = vn_zip_ran_out(zip_get_error(archive))
                     ? VN_NO_MEMORY(err)
                     : VN_BAD_FILE(err, "cannot write it: %s", zip_strerror(archive));
    }
    zip_discard(archive);
    return status;
}

static vn_status write_npz(vn_output *output, const vn_saving *saving, vn_error *err) {
    static const char empty_archive[22] = "PK\5\6"; /* libzip writes nothing for one */
    if (saving->count == 0)
        return vn_output_write(output, empty_archive, sizeof empty_archive, err);
    member *members = calloc((size_t)saving->count, sizeof *members);
    if (!members) return VN_NO_MEMORY(err);
    job j = {output, VN_OK, err};
    const vn_status status = write_members(&j, members, saving, err);
    vn_tensor_release(j.piece.copy);
    free(members);
    return status;
}

static vn_status check_tensor(const vn_file_tensor *item, vn_error *err) {
    const char *name = item->name;
    if (strlen(name) > LONGEST_NAME) {
        return VN_FAIL(err, VN_ERROR_VALUE, "a name in .npz has at most %d bytes", LONGEST_NAME);
    }
    bool fits = strncmp(name, "__MACOSX/", 9) != 0;
    for (; *name; name++) fits &= (unsigned char)*name >= ' ' || strchr("\t\n\r", *name);
    if (!fits) return VN_FAIL(err, VN_ERROR_VALUE, ".npz cannot hold this name: use .safetensors");
    return vn_npy_writer.check(item, err);
}

const vn_file_writer vn_npz_writer = {check_tensor, write_npz};
