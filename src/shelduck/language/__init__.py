"""Text → a verified query or a metric request."""
