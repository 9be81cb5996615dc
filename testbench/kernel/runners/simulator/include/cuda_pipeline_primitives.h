/* The primitive interface to asynchronous copies and split barriers. */
#pragma once

inline void __pipeline_memcpy_async(void *to, const void *from, size_t size, size_t zeros = 0) {
    if ((size != 4 && size != 8 && size != 16) || zeros > size) {
        vns_raise("misaligned access", "__pipeline_memcpy_async copies 4, 8 or 16 bytes");
    }
    vns_copy_async(to, from, size, zeros, size, nullptr);
}
inline void __pipeline_commit() { vns_commit_copies(); }
inline void __pipeline_wait_prior(size_t newest_left) { vns_await_copies(newest_left); }

using __mbarrier_t = vns_split_barrier;
using __mbarrier_token_t = uint64_t;
inline void __mbarrier_init(__mbarrier_t *b, uint32_t expected) { vns_split_init(b, expected); }
inline void __mbarrier_inval(__mbarrier_t *b) { b->mark = 0; }
inline __mbarrier_token_t __mbarrier_arrive(__mbarrier_t *b) {
    return vns_split_arrive(b, 1, false);
}
inline __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t *b) {
    return vns_split_arrive(b, 1, true);
}
inline bool __mbarrier_test_wait(__mbarrier_t *b, __mbarrier_token_t phase) {
    return vns_split_test(b, phase % 2);
}
inline void __pipeline_arrive_on(__mbarrier_t *b) { vns_hand_copies_to(b); }
