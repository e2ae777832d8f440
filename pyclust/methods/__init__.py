"""The clustering methods and their scikit-learn estimators."""
