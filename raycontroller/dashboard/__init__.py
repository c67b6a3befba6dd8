"""Ray's HTTP APIs. Queries and calls are plain data; only `client` and `routes` do any I/O."""
