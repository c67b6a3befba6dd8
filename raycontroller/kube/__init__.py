"""A thin Kubernetes client. It knows nothing of Ray."""
