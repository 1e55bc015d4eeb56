"""Neuroevolution methods as scikit-learn estimators."""
