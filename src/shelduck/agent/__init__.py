"""A model answers what the first two tiers decline, with tools that go through the same door."""
