"""Numeric kernels: plain arrays in and out, no estimators and no input checks."""
