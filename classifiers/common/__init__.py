"""What the three families of estimators share."""
