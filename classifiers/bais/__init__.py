"""Ensembles of networks, generated and then selected by BAIS."""
