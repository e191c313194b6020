"""One Accelerate loop (`loop.train`), a `Task` for each kind of model, and a short `train_*.py` for each task."""
