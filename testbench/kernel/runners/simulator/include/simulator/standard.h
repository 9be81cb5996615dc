/* cuda::std is the host's standard library, with the few things that libcu++ adds to it. */
#pragma once

#include <bits/stl_function.h>
#include <limits>

#include <simulator/hide_names.h>

namespace cuda {
namespace std {
using namespace ::std;
}

template <class T = void> struct maximum {
    template <class A, class B>::std::common_type_t<A, B> operator()(const A &a, const B &b) const {
        return a < b ? b : a;
    }
};

template <class T = void> struct minimum {
    template <class A, class B>::std::common_type_t<A, B> operator()(const A &a, const B &b) const {
        return b < a ? b : a;
    }
};

template <class A, class B> constexpr ::std::common_type_t<A, B> ceil_div(A a, B b) {
    return a / b + (a % b != 0);
}
} // namespace cuda

#include <simulator/show_names.h>
