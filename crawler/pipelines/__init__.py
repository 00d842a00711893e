"""The item pipeline, and the steps by which it stores a batch of pages."""
