"""What the end-to-end tests, the demo and the benchmarks drive the operator with.

Nothing here imports `raycontroller`: the operator is judged from outside, as a user would.
"""
