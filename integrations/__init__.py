"""The hosts that the search plugs into. Each module needs its own optional dependency."""
