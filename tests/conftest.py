import pytest
from hypothesis import settings

from fastemd import _core
from fastemd._runtime import config

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=config.SUPPORTED_ISAS, scope="module")
def isa(request):
    """Runs a test once on each instruction set that this processor has."""
    _core.select_isa(config.SUPPORTED_ISAS.index(request.param))
    yield request.param
    _core.select_isa(config.SUPPORTED_ISAS.index(config.ISA))
