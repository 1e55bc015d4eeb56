"""What kernels are written with: Numba's decorators, SIMD lanes, elementary functions and threads."""
