"""Pretraining on the corrected teacher: `python -m dataset_builder.pretraining --help`."""
