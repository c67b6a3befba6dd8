"""What the end-to-end tests, the demo and the benchmarks drive the operator with.

Nothing here runs the operator's code in its own process: it is judged from outside, as by a user.
"""
