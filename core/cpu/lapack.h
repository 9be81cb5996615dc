/* The routines of OpenBLAS's LAPACK that the CPU backend calls, declared with untyped arrays so
 * that one call serves all four dtypes. Fortran takes every argument by address, and after them the
 * length of each text. */
#ifndef VN_CPU_LAPACK_H
#define VN_CPU_LAPACK_H

#include <stddef.h>

#include "vernier/dtype.h"

#define BY_DTYPE(dtype, s, d, c, z)                                                                \
    ((dtype) == VN_FLOAT32     ? (s)                                                               \
     : (dtype) == VN_FLOAT64   ? (d)                                                               \
     : (dtype) == VN_COMPLEX64 ? (c)                                                               \
                               : (z))
#define ROUTINE(dtype, name) BY_DTYPE(dtype, s##name##_, d##name##_, c##name##_, z##name##_)

typedef const int *number;
typedef const char *letter;

typedef void getrf(number m, number n, void *a, number lda, int *pivots, int *info);
typedef void getrs(letter trans, number n, number nrhs, const void *a, number lda,
                   const int *pivots, void *b, number ldb, int *info, size_t);
typedef void laswp(number n, void *a, number lda, number first, number last, const int *pivots,
                   number step);
typedef void gemm(letter trans_a, letter trans_b, number m, number n, number k, const void *alpha,
                  const void *a, number lda, const void *b, number ldb, const void *beta, void *c,
                  number ldc, size_t, size_t);
typedef void potrf(letter uplo, number n, void *a, number lda, int *info, size_t);
typedef void trsm(letter side, letter uplo, letter trans, letter diagonal, number m, number n,
                  const void *alpha, const void *a, number lda, void *b, number ldb, size_t, size_t,
                  size_t, size_t);
typedef void geqrf(number m, number n, void *a, number lda, void *tau, void *work, number lwork,
                   int *info);
typedef void orgqr(number m, number n, number k, void *a, number lda, const void *tau, void *work,
                   number lwork, int *info);
typedef void syevd(letter job, letter uplo, number n, void *a, number lda, void *w, void *work,
                   number lwork, int *iwork, number liwork, int *info, size_t, size_t);
typedef void heevd(letter job, letter uplo, number n, void *a, number lda, void *w, void *work,
                   number lwork, void *rwork, number lrwork, int *iwork, number liwork, int *info,
                   size_t, size_t);
typedef void real_gesdd(letter job, number m, number n, void *a, number lda, void *s, void *u,
                        number ldu, void *vt, number ldvt, void *work, number lwork, int *iwork,
                        int *info, size_t);
typedef void complex_gesdd(letter job, number m, number n, void *a, number lda, void *s, void *u,
                           number ldu, void *vt, number ldvt, void *work, number lwork, void *rwork,
                           int *iwork, int *info, size_t);

getrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;
getrs sgetrs_, dgetrs_, cgetrs_, zgetrs_;
laswp slaswp_, dlaswp_, claswp_, zlaswp_;
gemm sgemm_, dgemm_, cgemm_, zgemm_;
potrf spotrf_, dpotrf_, cpotrf_, zpotrf_;
trsm strsm_, dtrsm_, ctrsm_, ztrsm_;
geqrf sgeqrf_, dgeqrf_, cgeqrf_, zgeqrf_;
orgqr sorgqr_, dorgqr_, cungqr_, zungqr_;
syevd ssyevd_, dsyevd_;
heevd cheevd_, zheevd_;
real_gesdd sgesdd_, dgesdd_;
complex_gesdd cgesdd_, zgesdd_;

#endif
