"""Public reaction sets, as downloaded, into seed and barrier files; see docs/dataset.md."""
