from tests.daemon.harness import daemon, new_daemon  # noqa: F401
