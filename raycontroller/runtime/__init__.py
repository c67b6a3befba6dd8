"""A level-triggered controller runtime. It knows nothing of Ray.

`reconciler` says what a controller must supply, and is the place to start reading.
"""
