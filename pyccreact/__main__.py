"""`python -m pyccreact` is the `pyccreact` command."""

from pyccreact.cli import main

if __name__ == "__main__":
    main(prog_name="pyccreact")
