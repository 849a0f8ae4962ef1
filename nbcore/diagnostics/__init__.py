"""Checks of the data, the model's assumptions and its errors."""
