/* The primitive interface to asynchronous copies. */
#pragma once

inline void __pipeline_memcpy_async(void *to, const void *from, size_t size, size_t zeros = 0) {
    if ((size != 4 && size != 8 && size != 16) || zeros > size) {
        vns_raise("misaligned access", "__pipeline_memcpy_async copies 4, 8 or 16 bytes");
    }
    vns_copy_async(to, from, size, zeros, size, nullptr);
}
inline void __pipeline_commit() { vns_commit_copies(); }
inline void __pipeline_wait_prior(size_t newest_left) { vns_await_copies(newest_left); }
