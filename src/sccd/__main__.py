"""`python -m sccd`, for when the `sccd` script is not on the PATH."""

from sccd._cli import main

if __name__ == "__main__":
    raise SystemExit(main())
