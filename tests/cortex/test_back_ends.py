from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from cortex import CortexClassifier, CortexError, device
from tests.cortex.kernel_checks import CHECKS, fit_shapes, select_backend
from tests.cortex.shape_images import SMALL_PRESETS, generate_shapes


@pytest.fixture(scope="module", params=device.BACKENDS)
def backend(request):
    if request.param in ("cuda", "amdgpu", "metal") and not device.has_hardware(request.param):
        pytest.skip(f"needs a GPU that runs {request.param}")
    return request.param


@pytest.fixture(scope="module")
def run_on_backend(backend):
    """Call a function on the back end. A process has only one, so any other gets a new process."""
    if backend == device.get_device().name:
        yield lambda function, *arguments: function(*arguments)
        return
    with ProcessPoolExecutor(1, get_context("spawn"), select_backend, (backend,)) as pool:
        yield lambda *call: pool.submit(*call).result()


@pytest.mark.parametrize("layer", CHECKS)
def test_a_kernel_matches_its_reference(run_on_backend, layer):
    run_on_backend(CHECKS[layer])


@pytest.mark.parametrize("preset", SMALL_PRESETS)
def test_a_seed_gives_one_model_that_predicts_equally_on_another_back_end(
    backend, run_on_backend, preset
):
    name, first, second, probabilities = run_on_backend(fit_shapes, preset)
    assert name == backend
    assert_equal(first, second)
    local_probabilities = CortexClassifier.from_arrays(first).predict_proba(
        generate_shapes(4, seed=1)[0]
    )
    # In `paper`, rounding can swap two nearly equal winners.
    assert_allclose(local_probabilities, probabilities, atol=0.05 if preset == "paper" else 0.02)


def test_a_new_image_size_compiles_and_allocates_nothing():
    model = CortexClassifier(SMALL_PRESETS["default"]).fit(*generate_shapes(2))
    runtime = device.qd.lang.impl.get_runtime()

    def count_kernels_and_buffers():
        return sum(len(kernel._materialized_kernels) for kernel in runtime.kernels), len(
            device._buffers
        )

    initial_counts = count_kernels_and_buffers()
    model.predict([np.eye(height, 3 * height) for height in (7, 90, 301)])
    assert count_kernels_and_buffers() == initial_counts
    assert all(initial_counts)


def test_an_unknown_back_end_is_rejected(monkeypatch):
    monkeypatch.setattr(device, "_device", None)
    monkeypatch.setenv("CORTEX_BACKEND", "opengl")
    with pytest.raises(CortexError, match="Use auto, cuda, amdgpu, metal, vulkan, cpu"):
        device.get_device()
