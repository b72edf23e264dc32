# Running means, variances and correlation of a pair, by Welford's update, which a large offset does not spoil.

from libc.math cimport NAN, sqrt


cdef struct Moments:
    double count
    double mean_x, mean_y
    double squares_x, squares_y, products  # sums over the differences from the means


cdef inline Moments no_moments() noexcept nogil:
    return Moments(0, 0, 0, 0, 0, 0)


cdef inline void moments_add(Moments* moments, double x, double y) noexcept nogil:
    cdef double step_x = x - moments.mean_x, step_y = y - moments.mean_y
    moments.count += 1
    moments.mean_x += step_x / moments.count
    moments.mean_y += step_y / moments.count
    moments.squares_x += step_x * (x - moments.mean_x)
    moments.squares_y += step_y * (y - moments.mean_y)
    moments.products += step_x * (y - moments.mean_y)


cdef inline double moments_correlation(const Moments* moments) noexcept nogil:
    """Pearson's coefficient; 0 if either side is constant."""
    if moments.count < 2:
        return NAN
    if moments.squares_x <= 0 or moments.squares_y <= 0:
        return 0
    return moments.products / sqrt(moments.squares_x) / sqrt(moments.squares_y)
