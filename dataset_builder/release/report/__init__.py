"""The analyses of arXiv:2509.10872, drawn from a release and the models."""
