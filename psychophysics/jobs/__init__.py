"""Long-running jobs as idempotent steps, run in the terminal or queued for workers."""
