/* The atomic functions, in their three scopes. */
#pragma once

namespace vns {
template <class T, class Update> T update(T *address, unsigned flags, Update next) {
    const T old =
        from_bits<T>(vns_atomic_begin(address, sizeof(T), flags | VNS_LOADS | VNS_STORES));
    vns_atomic_end(address, sizeof(T), bits_of<T>(next(old)));
    return old;
}

template <class T> T compare_and_swap(T *address, unsigned flags, T expected, T value) {
    return update(address, flags | VNS_COMPARES,
                  [=](T old) { return bits_of(old) == bits_of(expected) ? value : old; });
}
} // namespace vns

#define VNS_SCOPED_ATOMIC(T, name, flags, formula)                                                 \
    inline T name(T *address, T v) {                                                               \
        return vns::update(address, flags, [v](T old) -> T { return formula; });                   \
    }
#define VNS_ATOMIC(T, name, formula)                                                               \
    VNS_SCOPED_ATOMIC(T, name, 0, formula)                                                         \
    VNS_SCOPED_ATOMIC(T, name##_system, 0, formula)                                                \
    VNS_SCOPED_ATOMIC(T, name##_block, VNS_IN_BLOCK, formula)
#define VNS_SWAP(T, name, flags)                                                                   \
    inline T name(T *address, T expected, T value) {                                               \
        return vns::compare_and_swap(address, flags, expected, value);                             \
    }
#define VNS_BITWISE_ATOMICS(T)                                                                     \
    VNS_ATOMIC(T, atomicMin, v < old ? v : old)                                                    \
    VNS_ATOMIC(T, atomicMax, v > old ? v : old)                                                    \
    VNS_ATOMIC(T, atomicAnd, (old & v))                                                            \
    VNS_ATOMIC(T, atomicOr, old | v)                                                               \
    VNS_ATOMIC(T, atomicXor, old ^ v)
#define VNS_INTEGER_ATOMICS(T)                                                                     \
    VNS_BITWISE_ATOMICS(T)                                                                         \
    VNS_ATOMIC(T, atomicAdd, (uint64_t)old + v)                                                    \
    VNS_ATOMIC(T, atomicExch, v)                                                                   \
    VNS_SWAP(T, atomicCAS, 0)                                                                      \
    VNS_SWAP(T, atomicCAS_system, 0)                                                               \
    VNS_SWAP(T, atomicCAS_block, VNS_IN_BLOCK)

VNS_INTEGER_ATOMICS(int)
VNS_INTEGER_ATOMICS(unsigned)
VNS_INTEGER_ATOMICS(unsigned long long)
VNS_BITWISE_ATOMICS(long long)
VNS_SWAP(unsigned short, atomicCAS, 0)
VNS_ATOMIC(int, atomicSub, (unsigned)old - v)
VNS_ATOMIC(unsigned, atomicSub, old - v)
VNS_ATOMIC(unsigned, atomicInc, old >= v ? 0 : old + 1)
VNS_ATOMIC(unsigned, atomicDec, old == 0 || old > v ? v : old - 1)
VNS_ATOMIC(float, atomicAdd, old + v)
VNS_ATOMIC(float, atomicExch, v)
VNS_ATOMIC(double, atomicAdd, old + v)
