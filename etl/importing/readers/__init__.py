"""One reader for each kind of source. All of them yield `Chunk`s."""
