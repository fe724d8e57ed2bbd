"""The step loop and its parts: plain Python over arrays, run interpreted or compiled with equal results.

An agent is a named tuple of parts, and a part is a named tuple of numbers and arrays with a few methods.
numba compiles one loop for each combination of parts, so nothing is paid for a part that is not in use.

A part may not allocate (the caller owns every buffer), and uses `math` rather than NumPy's functions, so
that both ways of running it agree bit for bit. numba asks two things more: a method's name is a verb that
no field has, and a part has at least one field, if only `unused`.
"""
