"""`python -m inkset`."""

from inkset.cli import main

if __name__ == "__main__":
    main()
