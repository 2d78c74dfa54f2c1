"""Rows as people read them: text, HTML, JSON and charts."""
