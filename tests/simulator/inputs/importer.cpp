// A library that imports functions of NVSHMEM that are not simulated, or with RELEASE the library that it is linked to.
#include <cstdio>

extern "C" {

#ifdef RELEASE
int nvshmem_variable = 0;
int nvshmem_called() { return 0; }
int nvshmem_pointed_at() { return 0; }
#else
extern int nvshmem_variable;
int nvshmem_called();
int nvshmem_pointed_at();

int (*volatile pointer)() = nvshmem_pointed_at;

void greet() { std::puts("the library works"); }
int call() { return nvshmem_called(); }
int call_pointer() { return pointer(); }
#ifdef VARIABLE
int read_variable() { return nvshmem_variable; }
#endif
#endif

}  // extern "C"
