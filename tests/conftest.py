import pytest
from baitprey import _core
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(params=_core.vector_levels())
def vector_level(request):
    """Runs a test on every vector width that this processor has."""
    _core.use_vector_level(request.param)
    yield request.param
    _core.use_vector_level(_core.vector_levels()[0])
