"""The interactive page: its data, markup, style and script."""
