/* .npz: a zip archive with a member NAME.npy for each tensor. */
#ifndef VN_IO_NPZ_H
#define VN_IO_NPZ_H

#include <zip.h>

#include "io/npy.h"

/* Whether libzip failed for lack of memory, in itself or in zlib. */
bool vn_zip_ran_out(const zip_error_t *error);

#endif
