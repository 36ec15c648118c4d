from wheels import researcher  # noqa: F401
