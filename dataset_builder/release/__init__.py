"""From a campaign's labels to a published dataset and its report; see docs/dataset.md."""
