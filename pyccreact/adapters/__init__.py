"""Commands through which other programs call the potential. See docs/programs.md."""
