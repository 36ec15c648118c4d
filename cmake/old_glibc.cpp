// Debian's static libraries use these, which glibc has had as symbols only since 2.32 and 2.33.
extern "C" {

#ifdef __x86_64__
constexpr int kStatVersion = 1;
#else
constexpr int kStatVersion = 0;
#endif

int __xstat64(int, const char*, void*);
int __lxstat64(int, const char*, void*);
int __fxstat64(int, int, void*);

int stat64(const char* path, void* status) { return __xstat64(kStatVersion, path, status); }
int lstat64(const char* path, void* status) { return __lxstat64(kStatVersion, path, status); }
int fstat64(int file, void* status) { return __fxstat64(kStatVersion, file, status); }

char __libc_single_threaded = 0;
}
