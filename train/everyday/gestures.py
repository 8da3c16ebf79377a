"""What a puppet does with its arms. These are grafted onto bodies that stand, sit, lie or move."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from streamrec.layouts import Floats

from .puppet import Puppet, Scripts, direction, reach

# Where hands rest or fiddle, as (outward, up, forward) from the shoulder.
_PLACES = [
    (-0.25, 0.15, 0.3),  # mouth
    (-0.05, 0.2, 0.15),  # ear
    (-0.1, 0.55, 0.1),  # top of the head
    (-0.15, 0.35, -0.15),  # behind the head
    (-0.25, -0.05, 0.3),  # chin
    (-0.5, -0.4, 0.3),  # arms crossed
    (0.05, -0.8, 0.05),  # hip
    (-0.1, -0.55, 0.6),  # keyboard
    (-0.22, -0.35, 0.45),  # phone or book
    (-0.15, -0.85, 0.45),  # lap
    (-0.2, -0.9, -0.2),  # behind the back
    (0.1, -0.6, 0.5),  # a box
    (0.1, -1.0, 0.1),  # hanging
]


def _near(p: Puppet, place: ArrayLike, spread: float = 0.07) -> Floats:
    return reach(np.add(place, p.rng.normal(0, spread, 3)), p.u(0.1, 1.2))


def _any_arm(p: Puppet) -> Floats:
    return _near(p, _PLACES[p.rng.integers(len(_PLACES))])


def any_arms(p: Puppet) -> Floats:
    """A pair of arms at rest."""
    one = _any_arm(p)
    return np.stack([one, [one, _any_arm(p), p.hanging][p.rng.integers(3)]])


def _begin(p: Puppet, both: float = 0) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Rests for a while. Returns that pose, and a way to pose the arm or arms that will act."""
    rest = any_arms(p) if p.chance(0.5) else np.stack([p.hanging] * 2)
    p.to(0, arms=rest).to(p.u(1, 2))
    two = p.chance(both)
    return rest, lambda arm: np.stack([arm, arm if two else rest[1]])


def _end(p: Puppet, rest: Floats) -> None:
    p.to(p.u(0.4, 0.9), arms=rest).to(1.5)


def _greeting(p: Puppet) -> Callable[[float], Floats]:
    """A raised arm, by how many degrees its forearm is swung outward."""
    raised = p.u(15, 75) if p.chance(0.65) else p.u(75, 160)
    outward, upright, forward = p.u(15, 95), p.u(-12, 22), p.u(0, 0.6)
    follows = p.u(0, 0.3) if raised < 75 else p.u(0.1, 0.9)

    def arm(swing: float) -> Floats:
        forearm = direction(180 - upright - swing, 90) + np.array([0, 0, forward], np.float32)
        return np.stack([direction(raised - follows * swing, outward), forearm])

    return arm


def wave(p: Puppet) -> None:
    rest, using = _begin(p, both=0.2)
    arm, start = _greeting(p), p.t
    swing = p.u(9, 22) if p.chance(0.5) else p.u(22, 45)
    beat = p.u(0.15, 0.25) + swing * p.u(0, 0.008)
    p.to(p.u(0.3, 0.7), arms=using(arm(swing)))
    known = p.t + 1.3 * beat
    for i in range(round(p.u(1.2, 4) / beat)):
        p.to(beat * p.u(0.9, 1.1), arms=using(arm(-swing * (-1) ** i * p.u(0.8, 1.2))))
    p.mark("wave", start, known)
    _end(p, rest)


def wave_widely(p: Puppet) -> None:
    """The whole arm sweeps up from the side, and two may cross overhead."""
    rest, using = _begin(p, both=0.7)
    outward, beat, start = p.u(55, 95), p.u(0.35, 0.8), p.t
    low = direction(p.u(60, 115) + np.array([0, p.u(0, 35)]), outward)
    high = direction([p.u(125, 175), p.u(175, 245)], [outward, 90])
    if p.chance(0.3):
        high = direction([p.u(95, 130), p.u(195, 240)], [p.u(25, 70), 90])  # before the face
    high[:, 2] += p.u(0, 0.6) * np.array([p.u(0, 1), 1])
    p.to(p.u(0.3, 0.6), arms=using(low))
    known = p.t + 0.8 * beat
    for _ in range(p.rng.integers(2, 5)):
        p.to(beat, arms=using(high)).to(beat, arms=using(low))
    p.mark("wave", start, known)
    _end(p, rest)


def clap(p: Puppet) -> None:
    rest, _ = _begin(p)
    # It is the palms that meet, so the wrists stay apart.
    closed = np.array([p.u(-0.3, -0.17), p.u(-0.6, 0.1), p.u(0.35, 0.85)])
    gap = p.u(0.11, 0.28) if p.chance(0.65) else p.u(0.25, 0.9)
    opened = closed + np.array([gap, p.u(-0.05, 0.08), -0.3 * gap])
    beat, elbow, start = p.u(0.13, 0.22) + gap * p.u(0.1, 0.5), p.u(0.2, 1), p.t
    p.to(p.u(0.3, 0.6), arms=reach(opened, elbow))
    known = p.t + 1.5 * beat
    for i in range(2 * round(p.u(0.7, 2) / beat) + 1):
        p.to(beat * p.u(0.9, 1.1), arms=reach(opened if i % 2 else closed, elbow))
    p.mark("clap", start, known)
    _end(p, rest)


def punch(p: Puppet) -> None:
    """From a guard or from the hip; jabs, or blows that stay out a moment; planted or bobbing."""
    rest, _ = _begin(p)
    from_hip = p.chance(0.2)
    home = (p.u(-0.2, 0.05), p.u(-0.55, 0.1), p.u(0.2, 0.45))
    guard = reach((0.05, p.u(-0.85, -0.5), p.u(-0.1, 0.25)) if from_hip else home, 0.2)
    p.to(p.u(0.4, 0.8), arms=guard).to(p.u(0.05, 0.8))
    start, beat, alternate, height = p.t, p.u(0.17, 0.4), p.chance(0.75), p.u(-0.3, 0.25)
    flowing = alternate and p.chance(0.5)
    stay, bob = p.u(0.1, 0.45) * (from_hip or p.chance(0.15)), p.u(8, 25) * p.chance(0.35)
    for i in range(p.rng.integers(2, 9)):
        side = -1 if alternate and i % 2 else 1
        fist = reach((p.u(-0.3, 0), height + p.u(-0.08, 0.08), p.u(0.75, 1.1)))
        dip, turn = bob * p.u(0, 1.3), p.u(3, 50 if from_hip else 30)
        p.to(beat, arms=np.stack([fist, guard])[::side], twist=-side * turn, thigh=dip, shin=-dip)
        if stay:
            p.to(stay)
        if not flowing:
            p.to(beat * p.u(1, 1.4), arms=guard, twist=0, thigh=0, shin=-4)
    p.mark("punch", start, start + 1.3 * beat)
    _end(p.to(beat, arms=guard, twist=0).to(p.u(0.05, 1)), rest)


def throw(p: Puppet) -> None:
    rest, using = _begin(p, both=0.08)
    start = p.t
    # Anything from a flick of the forearm to a bowler's swing.
    force = p.u(0, 1)
    elbow = direction(p.u(15, 80) + 55 * force, p.u(10, 100))
    wound = np.stack([elbow, direction(p.u(150, 210) + 40 * force, p.u(0, 30))])
    p.to(p.u(0.25, 0.9), arms=using(wound), twist=force * p.u(5, 50), lean=force * p.u(-12, 0))
    p.to(max(p.u(-0.6, 0.9), 0.01))
    release = reach((p.u(-0.1, 0.3), p.u(0, 0.45) + 0.35 * force, p.u(0.5, 0.9)))
    p.to(p.u(0.08, 0.3), arms=using(release), twist=0)
    low = p.u(-0.95, 0.05)
    through = reach((p.u(-0.5, 0.3), low, p.u(0.7, 1) + 0.4 * low))
    follow = {"twist": force * p.u(-40, 0), "lean": force * p.u(0, 25)}
    p.to(p.u(0.1, 0.28), arms=using(through), **follow)
    p.mark("throw", start, p.t - 0.05)
    _end(p.to(p.u(0.05, 0.3)).to(0.5, twist=0, lean=0, arms=rest), rest)


def toss(p: Puppet) -> None:
    """A ball of paper or a dart: the forearm alone flicks forward from beside the head."""
    rest, using = _begin(p)
    start, raised, outward = p.t, p.u(15, 75), p.u(10, 80)
    wound = direction([raised, p.u(155, 205)], [outward, p.u(-10, 25)])
    p.to(p.u(0.3, 0.8), arms=using(wound)).to(p.u(0.02, 0.9))
    thrown = direction([raised + p.u(0, 25), p.u(70, 105)], [0.6 * outward, p.u(-10, 30)])
    p.to(p.u(0.1, 0.22), arms=using(thrown), twist=p.u(-12, 0))
    p.to(p.u(0.15, 0.4), arms=using(direction([p.u(5, 35), p.u(15, 60)], p.u(0, 40))))
    p.mark("throw", start, p.t - 0.1)
    _end(p.to(0.3, twist=0), rest)


def fidget(p: Puppet) -> None:
    """Touching the face, typing, drinking, folding the arms."""
    arms = any_arms(p)
    p.to(0, arms=arms)
    while p.t < 8:
        arms = any_arms(p) if p.chance(0.4) else np.stack([_any_arm(p), arms[1]])
        p.to(p.u(0.4, 1.3), arms=arms)
        busy = p.u(0, 0.1)
        for _ in range(p.rng.integers(1, 6)):
            p.to(p.u(0.15, 0.6), arms=arms + busy * p.rng.normal(0, 1, arms.shape) * [[0.3], [1]])


def handle(p: Puppet) -> None:
    """Buttons, a cap or a phone: the hands meet and part, but never twice running."""
    rest, _ = _begin(p)
    for _ in range(2):
        together = np.array([p.u(-0.3, -0.15), p.u(-0.8, 0.15), p.u(0.25, 0.7)])
        p.to(p.u(0.3, 0.9), arms=reach(together))
        for _ in range(p.rng.integers(1, 7)):
            together += p.rng.normal(0, [0.01, 0.08, 0.04])
            p.to(p.u(0.15, 0.5), arms=[_near(p, together, 0.03) for _ in range(2)])
        p.to(p.u(0.3, 0.9), arms=[_any_arm(p), rest[1]]).to(p.u(0.6, 1.2))


def talk(p: Puppet) -> None:
    rest, _ = _begin(p)
    homes = np.array([(p.u(-0.1, 0.3), p.u(-0.7, -0.25), 0.5) for _ in range(2)], np.float32)
    both = p.chance(0.6)
    while p.t < 7:
        other = _near(p, homes[1], 0.1) if both else rest[1]
        p.to(p.u(0.3, 0.9), arms=[_near(p, homes[0], 0.14), other], nod=p.u(-8, 12))


def point(p: Puppet) -> None:
    """Reaching, pointing, stretching, pushing, and putting a hand up."""
    rest, using = _begin(p, both=0.3)
    for _ in range(2):
        straight = direction(p.u(50, 175) + np.array([0, p.u(0, 25)]), p.u(-20, 100))
        arm = _greeting(p)(0) if p.chance(0.35) else straight
        p.to(p.u(0.5, 1.3), arms=using(arm)).to(p.u(0.4, 2.5))
        p.to(p.u(0.6, 1.4), arms=rest).to(p.u(0.3, 1))


def push_and_pull(p: Puppet) -> None:
    """Doors, drawers and handing things over: the arm goes out level, and stays a moment."""
    rest, using = _begin(p, both=0.25)
    for _ in range(2):
        height = p.u(-0.5, 0.05)
        ends = [reach((p.u(-0.1, 0.2), height, far)) for far in (p.u(0.25, 0.45), p.u(0.85, 1.1))]
        for arm in p.rng.permutation(ends * p.rng.integers(1, 3)):
            p.to(p.u(0.45, 1), arms=using(arm)).to(p.u(0.2, 0.7))
        p.to(p.u(0.5, 1), arms=rest).to(p.u(0.3, 1))


def chores(p: Puppet) -> None:
    """Dressing, tidying, washing: both arms go anywhere, with no rhythm, and the trunk follows."""
    pace = p.u(0.3, 1)
    while p.t < 8:
        anywhere = [reach(p.u([-0.4, -1, -0.4], [0.8, 0.6, 0.8]), p.u(0, 1.5)) for _ in range(2)]
        arms = np.where(p.rng.random((2, 1, 1)) < 0.55, np.stack(anywhere), any_arms(p))
        trunk = {"twist": p.u(-35, 35), "lean": p.u(-5, 20), "tilt": p.u(-10, 10)}
        p.to(pace * p.u(0.7, 1.4), arms=arms, **trunk, spin=p.u(-20, 20))


def lift_weights(p: Puppet) -> None:
    _, using = _begin(p, both=0.8)
    out = p.u(50, 90)
    exercises = [
        [p.hanging, direction([10, 80], 10), direction([p.u(10, 30), p.u(140, 165)], 10)],  # curl
        [direction([p.u(45, 90), 178], out), direction([p.u(150, 170), 183], out)],  # press
        [p.hanging, direction([p.u(75, 95), p.u(80, 100)], p.u(70, 90))],  # side raise
        [p.hanging, direction([p.u(80, 110), p.u(85, 115)], 0)],  # front raise
        [direction([165, 270], 10), direction([168, 185], 10)],  # behind the head
        [direction([p.u(30, 80), p.u(50, 85)], 0), direction([-30, 70], 0)],  # row
    ]
    path, beat = exercises[p.rng.integers(len(exercises))], p.u(0.7, 1.6)
    p.to(1.2, arms=using(path[0]))
    while p.t < 8:
        for arm in [*path[1:], *path[-2::-1]]:
            p.to(beat / (len(path) - 1), arms=using(arm))
        p.to(p.u(0.02, 0.5))


ACTIONS: Scripts = {wave: 3, wave_widely: 1, clap: 2, punch: 2, throw: 2, toss: 1}
IDLE: Scripts = {
    fidget: 4,
    handle: 2,
    talk: 1,
    point: 2,
    push_and_pull: 2,
    chores: 3,
    lift_weights: 2,
}
