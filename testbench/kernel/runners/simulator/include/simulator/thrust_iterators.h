/* Thrust's pointers, iterators and vectors. */
#pragma once

#include <iterator>
#include <tuple>
#include <vector>

namespace thrust {

/* An element in the device's memory, which host code reaches through copies. */
template <class T> struct device_reference {
    using value_type = std::remove_const_t<T>;
    T *at;

    operator value_type() const {
        if (vns_is_in_kernel()) return *at;
        value_type value;
        cudaMemcpy(&value, at, sizeof value, cudaMemcpyDeviceToHost);
        return value;
    }
    const device_reference &operator=(value_type value) const {
        if (vns_is_in_kernel()) return *at = value, *this;
        cudaMemcpy(at, &value, sizeof value, cudaMemcpyHostToDevice);
        return *this;
    }
    const device_reference &operator=(const device_reference &other) const {
        return *this = value_type(other);
    }
    const device_reference &operator+=(value_type more) const { return *this = *this + more; }
    auto operator&() const;
};

namespace detail {

/* `Self` has a `position` that can be added to, and an operator[]. */
template <class Self, class Value> struct random_access {
    using iterator_category = std::random_access_iterator_tag;
    using value_type = Value;
    using difference_type = ptrdiff_t;
    using pointer = Value *;
    using reference = Value &;

    decltype(auto) operator*() const { return static_cast<const Self &>(*this)[0]; }
    friend Self &operator+=(Self &a, ptrdiff_t n) { return a.position += n, a; }
    friend Self &operator++(Self &a) { return a += 1; }
    friend Self &operator--(Self &a) { return a += -1; }
    friend Self operator++(Self &a, int) { return ++a - 1; }
    friend Self operator+(Self a, ptrdiff_t n) { return a += n; }
    friend Self operator-(Self a, ptrdiff_t n) { return a += -n; }
    friend ptrdiff_t operator-(const Self &a, const Self &b) {
        return (ptrdiff_t)(a.position - b.position);
    }
    friend bool operator==(const Self &a, const Self &b) { return a.position == b.position; }
    friend bool operator!=(const Self &a, const Self &b) { return !(a == b); }
    friend bool operator<(const Self &a, const Self &b) { return a - b < 0; }
};

template <class Iterator> using value_of = typename std::iterator_traits<Iterator>::value_type;

/* Where the elements of an iterator are. Of several, the greatest decides where the work runs. */
enum place { ANYWHERE, ON_HOST, ON_DEVICE };
template <class Iterator, class = void> constexpr place place_of = ON_HOST;
template <class Iterator>
constexpr place place_of<Iterator, std::void_t<decltype(Iterator::where)>> = Iterator::where;

/* What an algorithm uses in place of an iterator, so that its elements are plain references. */
template <class Iterator> Iterator bare(Iterator it) { return it; }

} // namespace detail

template <class T>
struct device_ptr : detail::random_access<device_ptr<T>, std::remove_const_t<T>> {
    static constexpr detail::place where = detail::ON_DEVICE;
    T *position;

    explicit device_ptr(T *start = nullptr) : position(start) {}
    template <class Other> device_ptr(device_ptr<Other> other) : position(other.position) {}
    T *get() const { return position; }
    device_reference<T> operator[](ptrdiff_t i) const { return {position + i}; }
};

template <class T> auto device_reference<T>::operator&() const { return device_ptr<T>(at); }
template <class T> device_ptr<T> device_pointer_cast(T *start) { return device_ptr<T>(start); }
template <class T> T *raw_pointer_cast(device_ptr<T> start) { return start.get(); }
template <class T> T *raw_pointer_cast(T *start) { return start; }

namespace detail {
template <class T> T *bare(device_ptr<T> it) { return it.get(); }
} // namespace detail

template <class T> struct counting_iterator : detail::random_access<counting_iterator<T>, T> {
    static constexpr detail::place where = detail::ANYWHERE;
    T position;

    explicit counting_iterator(T first = 0) : position(first) {}
    T operator[](ptrdiff_t i) const { return position + i; }
};

template <class T> struct constant_iterator : detail::random_access<constant_iterator<T>, T> {
    static constexpr detail::place where = detail::ANYWHERE;
    T value;
    ptrdiff_t position = 0;

    explicit constant_iterator(T each) : value(each) {}
    T operator[](ptrdiff_t) const { return value; }
};

template <class F, class Iterator>
struct transform_iterator
    : detail::random_access<transform_iterator<F, Iterator>,
                            std::decay_t<std::invoke_result_t<F &, detail::value_of<Iterator> &>>> {
    static constexpr detail::place where = detail::place_of<Iterator>;
    Iterator position;
    mutable F function;

    transform_iterator(Iterator source, F f) : position(source), function(f) {}
    auto operator[](ptrdiff_t i) const {
        detail::value_of<Iterator> operand = position[i];
        return function(operand);
    }
};

template <class Tuple> struct zip_iterator;
template <class... I>
struct zip_iterator<std::tuple<I...>>
    : detail::random_access<zip_iterator<std::tuple<I...>>, std::tuple<detail::value_of<I>...>> {
    static constexpr detail::place where = std::max({detail::place_of<I>...});
    std::tuple<I...> sources;
    std::tuple_element_t<0, std::tuple<I...>> position;

    zip_iterator(std::tuple<I...> each) : sources(each), position(std::get<0>(each)) {}
    auto operator[](ptrdiff_t i) const {
        const auto row = [at = position - std::get<0>(sources) + i](I... it) {
            return std::tuple<decltype(detail::bare(it)[0])...>(detail::bare(it)[at]...);
        };
        return std::apply(row, sources);
    }
};

template <class T> auto make_counting_iterator(T first) { return counting_iterator<T>(first); }
template <class T> auto make_constant_iterator(T value) { return constant_iterator<T>(value); }
template <class Iterator, class F> auto make_transform_iterator(Iterator source, F f) {
    return transform_iterator<F, Iterator>(source, f);
}
template <class... I> auto make_zip_iterator(std::tuple<I...> each) {
    return zip_iterator<std::tuple<I...>>(each);
}
template <class... I> auto make_zip_iterator(I... each) {
    return make_zip_iterator(std::tuple<I...>(each...));
}

template <class In, class Out> Out copy(In first, In last, Out out);
template <class T> class device_vector;

template <class T> struct host_vector : std::vector<T> {
    using std::vector<T>::vector;
    host_vector(const std::vector<T> &other) : std::vector<T>(other) {}
    host_vector(const device_vector<T> &other) : std::vector<T>(other.size()) {
        thrust::copy(other.begin(), other.end(), this->begin());
    }
};

template <class T> class device_vector {
    device_ptr<T> start;
    size_t count = 0;

  public:
    using value_type = T;
    using iterator = device_ptr<T>;
    using const_iterator = device_ptr<const T>;

    device_vector() = default;
    explicit device_vector(size_t size, const T &value = T()) { resize(size, value); }
    template <class In, class = detail::value_of<In>> device_vector(In first, In last) {
        resize(last - first);
        thrust::copy(first, last, start);
    }
    device_vector(std::initializer_list<T> list) : device_vector(list.begin(), list.end()) {}
    device_vector(const std::vector<T> &other) : device_vector(other.begin(), other.end()) {}
    device_vector(const device_vector &other) : device_vector(other.begin(), other.end()) {}
    device_vector &operator=(device_vector other) { return swap(other), *this; }
    ~device_vector() { cudaFree(start.get()); }

    void swap(device_vector &other) {
        std::swap(start, other.start), std::swap(count, other.count);
    }
    void resize(size_t size, const T &value = T()) {
        const std::vector<T> added(size > count ? size - count : 0, value);
        device_vector larger;
        if (cudaMalloc(&larger.start.position, size * sizeof(T))) throw std::bad_alloc();
        larger.count = size;
        thrust::copy(added.begin(), added.end(),
                     thrust::copy(start, start + (size - added.size()), larger.start));
        swap(larger);
    }
    void push_back(const T &value) { resize(count + 1, value); }
    void clear() { resize(0); }
    size_t size() const { return count; }
    bool empty() const { return count == 0; }
    iterator data() { return start; }
    iterator begin() { return start; }
    iterator end() { return start + count; }
    const_iterator data() const { return start; }
    const_iterator begin() const { return start; }
    const_iterator end() const { return start + count; }
    const_iterator cbegin() const { return begin(); }
    const_iterator cend() const { return end(); }
    device_reference<T> operator[](size_t i) const { return start[i]; }
    device_reference<T> front() const { return start[0]; }
    device_reference<T> back() const { return start[count - 1]; }
};

} // namespace thrust
