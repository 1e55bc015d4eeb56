"""What kernels are written with: Numba's decorators, SIMD lanes, calls of traced code, and threads.

Kernels serve where a trace cannot: for genomes, for networks of many structures, and for the classifiers.

- Use the decorators of `jit`, and import what a kernel calls by absolute name at the top of its module. The cache is
  keyed on the sources of those imports, because Numba's own key misses an edit to a callee.
- A callee is only typed and lowered. LLVM optimises each kernel once, as a whole, with no auto-vectoriser, so write a
  hot loop on `Lanes`.
- Counting references is a quarter of the time to compile, so prefer `in_place_kernel` and `outlined`.
- Kernels check no bounds. Check loaded data before it reaches one, as `Network` and `Genomes.check` do.
- A strided or read-only array compiles another signature, so copy it at the boundary.
- Threads are Python's, with the GIL released. Numba's `parallel=True` would kill forked children, such as those of
  `AsyncVectorEnv`.
- The decorators and `pipelines` use private parts of Numba, so pyproject.toml bounds its version from above. Raise the
  bound once the tests pass on a new release.
  `pipelines` stays because the first run takes half as long again to compile without it.
"""
