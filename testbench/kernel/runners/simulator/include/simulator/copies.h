/* What the interfaces to asynchronous copies share. */
#pragma once

namespace cuda {
enum thread_scope {
    thread_scope_system,
    thread_scope_device,
    thread_scope_block,
    thread_scope_thread
};

template <size_t ALIGNMENT> struct aligned_size_t {
    static constexpr size_t align = ALIGNMENT;
    size_t value;
    explicit constexpr aligned_size_t(size_t bytes) : value(bytes) {}
    constexpr operator size_t() const { return value; }
};
} // namespace cuda

namespace vns {

template <class Size> constexpr size_t alignment_of(Size) { return 1; }
template <size_t N> constexpr size_t alignment_of(cuda::aligned_size_t<N>) { return N; }

struct one_thread {
    static unsigned size() { return 1; }
    static unsigned thread_rank() { return 0; }
};

/* CUDA does not say which thread copies what. Here neighbouring pieces go to different threads, and
 * none to the thread that would have them in a plain loop. */
template <class Group, class Size>
void copy_together(const Group &group, void *to, const void *from, Size size,
                   vns_split_barrier *barrier) {
    const size_t bytes = size, threads = group.size(), alignment = alignment_of(size);
    const size_t piece = threads == 1 ? bytes : alignment > 16 ? alignment : 16;
    if (bytes % alignment)
        vns_raise("misaligned access", "the size of a copy is not as aligned as it says");
    for (size_t at = (threads - 1 - group.thread_rank()) * piece; at < bytes;
         at += threads * piece) {
        vns_copy_async((char *)to + at, (const char *)from + at, min(piece, bytes - at), 0,
                       alignment, barrier);
    }
}

} // namespace vns
