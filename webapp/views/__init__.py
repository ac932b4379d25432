"""Pages. Each module's `blueprint` is registered by the app factory."""
