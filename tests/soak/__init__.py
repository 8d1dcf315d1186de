"""A long run of seeded load and faults against the real program; `./run soak` starts it."""
