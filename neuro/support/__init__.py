"""What both tracks need that is not evolution: files, settings, the console, tables and experiments."""
