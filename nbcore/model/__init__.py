"""Sufficient statistics, likelihoods and the naive Bayes classifier."""
