"""The step loop and its parts. They are plain Python over arrays, and give equal results interpreted or compiled.

An agent is a named tuple of parts. A part is a named tuple of numbers and arrays, with a few methods. numba compiles
one loop for each combination of parts, so a part that is not in use costs nothing.

Compiled code must not allocate memory, so `Memory` owns every array. It uses `math` and not NumPy's functions, so that
both ways of running it round alike. numba also needs a part to have at least one field, which may be `unused`.
"""
