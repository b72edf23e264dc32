"""Keeps the C library's heap from holding on to memory that the agent has freed."""

cdef extern from *:
    """
    #ifdef __GLIBC__
    #include <malloc.h>
    static void tune_malloc(void) { mallopt(M_ARENA_MAX, 1); mallopt(M_MMAP_THRESHOLD, 32 << 10); }
    #else
    static void tune_malloc(void) {}
    #endif
    """
    void tune_malloc()


def keep_small():
    """Left alone, glibc gives each thread a heap, and puts ever larger blocks where small ones can strand them."""
    tune_malloc()
