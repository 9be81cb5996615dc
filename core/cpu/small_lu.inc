/* getrf and getrs for a square matrix of type T that is too small to repay a call of LAPACK. Needs
 * T, and undefines it. */

static bool VN_JOIN(small_lu, T)(T *a, int64_t n, int *pivots) {
    bool is_regular = true;
    for (int64_t k = 0; k < n; k++) {
        T *column = a + k * n;
        int64_t best = k;
        for (int64_t i = k + 1; i < n; i++) best = fabs(column[i]) > fabs(column[best]) ? i : best;
        pivots[k] = (int)best + 1;
        for (int64_t j = 0; j < n; j++) {
            const T held = a[j * n + k];
            a[j * n + k] = a[j * n + best];
            a[j * n + best] = held;
        }
        const T pivot = column[k];
        is_regular &= pivot != 0;
        for (int64_t i = k + 1; pivot != 0 && i < n; i++) {
            const T factor = column[i] /= pivot;
            for (int64_t j = k + 1; j < n; j++) a[j * n + i] -= factor * a[j * n + k];
        }
    }
    return is_regular;
}

static void VN_JOIN(small_solve, T)(const T *a, int64_t n, const int *pivots, T *b, int64_t sides) {
    for (; sides > 0; sides--, b += n) {
        for (int64_t k = 0; k < n; k++) {
            T rest = b[pivots[k] - 1];
            b[pivots[k] - 1] = b[k];
            for (int64_t j = 0; j < k; j++) rest -= a[j * n + k] * b[j];
            b[k] = rest;
        }
        for (int64_t k = n - 1; k >= 0; k--) {
            T rest = b[k];
            for (int64_t j = n - 1; j > k; j--) rest -= a[j * n + k] * b[j];
            b[k] = rest / a[k * n + k];
        }
    }
}

#undef T
