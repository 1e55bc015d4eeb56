"""The whole search for a network: the paper's populations find founders, and their species compete."""
