"""The practice site, its proxies, and the demo that crawls them. All of its data is synthetic."""
