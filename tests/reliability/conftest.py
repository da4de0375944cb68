import pytest

pytest.register_assert_rewrite("reliability.scenarios")

from reliability.scenarios import Trial  # noqa: E402


@pytest.fixture
def trial(request, tmp_path):
    return Trial(request.param, tmp_path)
