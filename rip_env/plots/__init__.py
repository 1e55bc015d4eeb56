"""Pictures. Each function takes `ax=` and returns its figure."""
