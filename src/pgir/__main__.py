"""`python -m pgir`."""

from pgir.cli import main

main()
