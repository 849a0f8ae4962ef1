"""Conversion of fitted scikit-learn estimators to models. Importing these modules imports scikit-learn."""
