"""The active-learning campaign: recipe, store, selection, workers and the loop that joins them."""
