// Functions and macros that bionic has under another name, or that musl lacks. headers.py describes this
// file's form.

// Bionic declares POSIX's and BSD's functions whatever -std says.
#pragma amend features.h
#pragma drop _BSD_SOURCE
#ifndef _BSD_SOURCE
#define _BSD_SOURCE 1
#endif
#include <sys/cdefs.h>

#pragma amend errno.h
int *__errno_location(void) __asm__("__errno");

#pragma amend assert.h
#pragma drop __assert_fail
_Noreturn void __assert2(const char *, int, const char *, const char *);
#define __assert_fail(text, file, line, function) __assert2(file, line, function, text)

#pragma amend string.h
#pragma drop strerror_r
#ifdef _GNU_SOURCE
char *strerror_r(int, char *, size_t) __asm__("__gnu_strerror_r");
#else
int strerror_r(int, char *, size_t);
#endif

#pragma amend stdlib.h
#pragma drop strtof_l strtod_l strtold_l
#include <malloc.h>
#include <xlocale.h>
long long strtoll_l(const char *, char **, int, locale_t);
unsigned long long strtoull_l(const char *, char **, int, locale_t);
long double strtold_l(const char *, char **, locale_t);
// These two come with API 26. Every locale of bionic's writes numbers alike.
static __inline float strtof_l(const char *__s, char **__end, locale_t __l) { return strtof(__s, __end); }
static __inline double strtod_l(const char *__s, char **__end, locale_t __l) { return strtod(__s, __end); }
const char *getprogname(void);
unsigned arc4random(void);
unsigned arc4random_uniform(unsigned);
void arc4random_buf(void *, size_t);

#pragma amend malloc.h
#pragma drop malloc_usable_size
size_t malloc_usable_size(const void *);
struct mallinfo mallinfo(void);

// The compiler's own tests need no function whose result is numbered by libc.
#pragma amend math.h
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define isfinite(x) __builtin_isfinite(x)
#define signbit(x) __builtin_signbit(x)

#pragma amend pthread.h
#pragma drop pthread_cleanup_* _pthread_cleanup_*
#define PTHREAD_MUTEX_INITIALIZER {{0}}
#define PTHREAD_COND_INITIALIZER {{0}}
#define PTHREAD_RWLOCK_INITIALIZER {{0}}
#include <limits.h>
#include <sys/types.h>
pid_t pthread_gettid_np(pthread_t);

#pragma amend unistd.h
#pragma drop gettid
#include <sys/types.h>
pid_t gettid(void);
off64_t lseek64(int, off64_t, int);
ssize_t pread64(int, void *, size_t, off64_t);
ssize_t pwrite64(int, const void *, size_t, off64_t);
int ftruncate64(int, off64_t);
#define TEMP_FAILURE_RETRY(call) \
	__extension__({ __typeof__(call) __r; do __r = (call); while (__r == -1 && errno == EINTR); __r; })

#pragma amend sys/mman.h
#include <sys/types.h>
void *mmap64(void *, size_t, int, int, int, off64_t);

// Bionic's plain forms of these have 64-bit fields on every ABI.
#pragma amend sys/stat.h
#define stat64 stat
#define fstat64 fstat
#define lstat64 lstat
#define fstatat64 fstatat
#pragma amend dirent.h
#define dirent64 dirent
#define readdir64 readdir
#pragma amend fcntl.h
#pragma drop loff_t
#include <sys/types.h>
#define open64 open
#define openat64 openat

#pragma amend link.h arm
typedef __UINTPTR_TYPE__ _Unwind_Ptr;
_Unwind_Ptr dl_unwind_find_exidx(_Unwind_Ptr, int *);

#pragma amend netdb.h
#pragma drop getnameinfo
int getnameinfo(const struct sockaddr *, socklen_t, char *, size_t, char *, size_t, int);
