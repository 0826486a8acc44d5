"""Between AnnData and the engine: the way in, the way out, and replay."""
