import cv2
import numpy as np
import pytest

from streamrec.capture.pose_motion import MotionSensor, busiest


def scene(brightness=1.0):
    blocks = np.random.default_rng(0).integers(40, 220, (12, 16, 3), np.uint8)
    picture = cv2.resize(blocks, (640, 480), interpolation=cv2.INTER_NEAREST)
    return cv2.convertScaleAbs(picture, alpha=brightness)


def with_figure(picture, x, change):
    picture = picture.copy()
    picture[300:380, x : x + 24] += np.uint8(change)
    return picture


@pytest.mark.parametrize("sigma", [0, 5, 12])
def test_noise_and_exposure_are_no_movement(sigma):
    sensor, rng = MotionSensor(), np.random.default_rng(1)
    for brightness in [1, 1, 0.7, 0.72, 1, 0.9]:
        grain = rng.normal(0, sigma, (480, 640, 1))
        assert not sensor.moved(np.clip(scene(brightness) + grain, 0, 255).astype(np.uint8)).any()


@pytest.mark.parametrize(("brightness", "contrast"), [(1, 20), (0.1, 5)])
def test_a_small_faint_figure_is_noticed_and_located(brightness, contrast):
    sensor = MotionSensor()
    sensor.moved(scene(brightness))
    moved = sensor.moved(with_figure(scene(brightness), 100, contrast))
    assert np.allclose(busiest(moved), (112 / 640, 340 / 480), atol=0.03)


def test_very_slow_movement_adds_up():
    sensor = MotionSensor()
    assert any(sensor.moved(with_figure(scene(), 100 + i // 4, 12)).any() for i in range(60))
