"""`python -m runthrough`."""

from runthrough.cli import main

main()
