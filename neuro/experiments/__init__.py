"""What `benchmark` and `study` share: running jobs, keeping their results, tests of significance, and the report."""
