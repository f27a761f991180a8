"""What compiled code stands on: the decorators, the SIMD vector type and the thread pool."""
