"""What goes in and out: files and their formats, settings, the console and figures."""
