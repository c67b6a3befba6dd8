"""The `ray.io/v1` API: models of the four kinds, their validation and their CRDs.

Nothing here does I/O or imports the rest of the package. Import from the modules themselves
(`raycontroller.api.cluster`, ...): this one stays empty so that each pays only for what it uses.
"""
