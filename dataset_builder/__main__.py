"""`python -m dataset_builder` is the `pyccreact-data` command."""

from dataset_builder.cli import main

if __name__ == "__main__":
    main(prog_name="pyccreact-data")
