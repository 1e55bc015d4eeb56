import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RecordVideo

ID = "rip_env:RotaryPendulum-v0"


def frame(state, action=None, rig="qube-servo-2"):
    env = gymnasium.make(ID, render_mode="rgb_array", rig=rig)
    env.reset(options={"state": state})
    if action is not None:
        env.step(np.float32([action]))
    return env.render().astype(int)


def rod(image):
    """Rows and columns of the pendulum's blue."""
    return np.nonzero(image[..., 2] > image[..., 0] + 90)


@pytest.mark.parametrize("rig", ["qube-servo-2", "srv02"])
def test_the_picture_follows_the_state(rig):
    up, down, leaning, turned = (
        rod(frame([*angles, 0, 0], rig=rig)) for angles in [(0, 0), (0, np.pi), (0, 0.6), (1, 0)]
    )
    assert up[0].mean() + 80 < down[0].mean()
    # Positive θ moves the pivot to the right of the picture, so positive α leans the tip to the left.
    assert leaning[1].mean() < up[1].mean() < turned[1].mean()


def test_the_machine_stays_in_the_frame():
    for theta, alpha in np.random.default_rng(0).uniform(-np.pi, np.pi, (40, 2)):
        pixels = np.concatenate(rod(frame([theta, alpha, 0, 0])))
        assert ((pixels > 0) & (pixels < 479)).all()


def test_the_gauge_shows_the_voltage():
    for action in (-0.5, 1.0):
        bar = frame([0, 0, 0, 0], action)[461]
        orange = np.flatnonzero(bar[:, 0] > bar[:, 2] + 150)
        assert orange.mean() == pytest.approx(240 + 60 * action, abs=2)


def test_the_window_shows_the_same_picture_as_the_array_and_the_vector():
    import pygame

    env, envs = gymnasium.make(ID, render_mode="human"), gymnasium.make_vec(ID, 2, render_mode="rgb_array")
    start = {"state": [0.5, 1, 0, 0]}
    env.reset(options=start), envs.reset(options=start)
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    env.close()
    np.testing.assert_array_equal(shown, frame(start["state"]))
    np.testing.assert_array_equal(shown, envs.render()[1])


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_record_video(tmp_path):
    from moviepy import VideoFileClip

    with RecordVideo(gymnasium.make(ID, render_mode="rgb_array"), str(tmp_path / "videos")) as env:
        env.reset(seed=0)
        for _ in range(19):
            env.step(np.ones(1, np.float32))
    with VideoFileClip(next(tmp_path.glob("videos/*.mp4"))) as clip:
        assert (clip.fps, clip.duration) == (100, pytest.approx(0.2, abs=0.011))


@pytest.mark.parametrize("rig", ["qube-servo-2", "srv02", "geared-50hz"])
def test_the_hanging_pendulum_is_always_in_sight(rig):
    sizes = [len(rod(frame([theta, np.pi, 0, 0], rig=rig))[0]) for theta in np.linspace(0, 2 * np.pi, 24, False)]
    assert min(sizes) > 0.4 * max(sizes)


def test_a_small_frame_with_no_text_shows_the_angles_alone():
    env = gymnasium.make(ID, render_mode="rgb_array", render_size=64, render_text=False)
    env.reset(seed=0)
    arm, pendulum = env.step(np.float32([1]))[4]["state"][:2]
    later = env.render()
    env.reset(options={"state": [arm, pendulum, 0, 0]})
    assert later.shape == (64, 64, 3) and len(rod(later.astype(int))[0]) > 5
    np.testing.assert_array_equal(env.render(), later)
