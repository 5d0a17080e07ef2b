import pytest
from hypothesis import settings

from fastemd import _config, _core

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=_config.SUPPORTED_ISAS, scope="module")
def isa(request):
    """Runs a test once on each instruction set that this processor has."""
    _core.select_isa(_config.SUPPORTED_ISAS.index(request.param))
    yield request.param
    _core.select_isa(_config.SUPPORTED_ISAS.index(_config.ISA))
