"""One module for each `type` of source, each with `open_source(name, settings, context)`."""
