"""One parser per file format. Each yields every frame of a `Source`, in Å."""
