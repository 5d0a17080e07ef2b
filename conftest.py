from importlib.util import find_spec

# Collecting a module's doctests imports it, and the test extra leaves PyTorch out.
collect_ignore = [] if find_spec("torch") else ["fastemd/torch", "tests/losses", "tests/tensors.py"]
