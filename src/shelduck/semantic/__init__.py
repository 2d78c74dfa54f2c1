"""Metric request → SQL."""
