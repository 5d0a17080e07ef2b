"""Drop-ins for the exact solvers of SciPy, POT and pyemd: the modules `scipy`, `pot` and `pyemd`."""
