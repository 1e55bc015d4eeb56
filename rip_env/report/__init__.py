"""A controller's report, as one HTML file that needs no other."""
