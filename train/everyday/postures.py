"""What a puppet does with its whole body: the thin classes, and what is mistaken for them."""

import numpy as np

from streamrec.layouts import Floats

from .gestures import any_arms
from .puppet import Pose, Puppet, Scripts, direction, reach
from .takes import UNSURE


def _two(p: Puppet, low: float, high: float, apart: float = 4) -> Floats:
    """Nearly the same angle for both legs."""
    return (p.u(low, high) + p.rng.normal(0, apart, 2)).astype(np.float32)


def _standing(p: Puppet) -> Pose:
    out = p.u(0, 9)
    legs: Pose = {"thigh": _two(p, -2, 8, 3), "shin": _two(p, -9, 0, 2)}
    return legs | {"lean": p.u(-3, 8), "tilt": 0, "thigh_out": out, "shin_out": out}


def _seated(p: Puppet) -> Pose:
    legs: Pose = {"thigh": _two(p, 68, 98), "shin": _two(p, -30, 25, 8)}
    return legs | {"lean": p.u(-18, 22), "thigh_out": p.u(-3, 28), "shin_out": p.u(-12, 6)}


def _on_the_floor(p: Puppet) -> Pose:
    """Seated with the legs out, drawn up or crossed, or kneeling."""
    legs: list[Pose] = [
        {"thigh": _two(p, 88, 100), "shin": _two(p, 75, 90)},
        {"thigh": _two(p, 115, 145), "shin": _two(p, 20, 55)},
        {"thigh": _two(p, 90, 110), "shin": -60, "thigh_out": p.u(35, 55), "shin_out": -60},
        {"thigh": _two(p, 0, 70), "shin": -90},
    ]
    return legs[p.rng.integers(len(legs))] | {"lean": p.u(-25, 25)}


def _loose_arms(p: Puppet) -> Floats:
    return direction(p.u(10, 110, (2, 1)) + p.u(0, 90, (2, 2)) * [0, 1], p.u(-10, 100, (2, 2)))


def _lying_legs(p: Puppet) -> Pose:
    bent = np.maximum(_two(p, -25, 70, 15), 0)
    return {"thigh": bent, "shin": -bent * p.u(0.3, 1), "thigh_out": _two(p, 0, 20)}


def _lying(p: Puppet) -> Pose:
    """On the back, the front or a side, with the head pointing any way."""
    pose: Pose = {**_lying_legs(p), "lean": p.u(0, 20), "pitch": -90, "arms": _loose_arms(p)}
    pose["spin"] = spin = p.rng.choice([0, 0, 90, -90, 180]) + p.u(-20, 20)
    return {**pose, "thigh": 0, "lean": -5} if spin > 150 else pose


def rest(p: Puppet) -> None:
    """Standing, sitting or lying, shifting now and then. Gestures are grafted onto these."""
    posture = [_standing, _seated, _seated, _on_the_floor][p.rng.integers(4)]
    pose = posture(p)
    if posture is not _standing and p.chance(0.35):
        # One leg is crossed, drawn up or stretched out.
        pose["thigh"] = np.add(pose["thigh"], [p.u(-20, 45), 0])
        pose["shin"] = np.add(pose["shin"], [p.u(-20, 70), 0])
        pose["shin_out"] = [p.u(-60, 10), 0]
    p.to(0, **pose, arms=any_arms(p))
    while p.t < 9:
        size = p.u(0, 1) ** 2 * (0.5 if posture is _standing else 1)
        lean = np.add(pose["lean"], size * p.u(-15, 30))
        p.to(p.u(0.3, 2)).to(
            p.u(0.6, 1.5),
            lean=lean,
            tilt=size * p.u(-18, 18),
            twist=size * p.u(-40, 40),
            spin=size * p.u(-35, 35),
            nod=p.u(-10, 35),
            shin=np.add(pose["shin"], size * p.u(-25, 25, 2) * (posture is _seated)),
        )


def squat(p: Puppet) -> None:
    ahead = direction([p.u(60, 100), p.u(80, 110)], p.u(-10, 15))
    on_bar = direction([p.u(20, 60), p.u(165, 195)], [p.u(90, 140), 90])
    at_chest = reach((-0.25, p.u(-0.3, 0.1), p.u(0.25, 0.5)))
    styles = [(p.hanging, ahead), (ahead, ahead), (on_bar, on_bar), (at_chest, at_chest)]
    styles += [(p.hanging, at_chest), (p.hanging, direction([25, 30], 20)), (any_arms(p),) * 2]
    high_arms, low_arms = styles[p.rng.integers(len(styles))]
    stance = p.u(3, 17)
    up: Pose = {**_standing(p), "thigh_out": stance, "shin_out": stance, "arms": high_arms}
    thigh, lean, shin, beat = p.u(62, 122), p.u(10, 48), p.u(-45, -15), p.u(0.55, 1.6)
    knees: Pose = {"thigh_out": stance + p.u(0, 25), "shin_out": p.u(-8, 8), "arms": low_arms}
    p.to(0, **up).to(2)
    start, known, pause = p.t, None, p.u(0.02, 0.6)
    for i in range(p.rng.integers(1, 4)):
        p.to(pause if i else 0.01)
        p.to(beat * p.u(0.9, 1.2), thigh=thigh + p.u(-6, 6), lean=lean, shin=shin, **knees)
        p.to(p.u(0.02, 0.3))
        known = known or p.t + 0.15 * beat
        p.to(beat * p.u(0.7, 1.1), **up)
    p.mark("squat", start, known)
    p.to(2)


def sit_and_stand(p: Puppet) -> None:
    seated, slow = _seated(p), p.u(0.7, 1.6)
    p.to(0, **_standing(p), spin=p.u(-90, 90) * p.chance(0.4)).to(2)
    start = p.t
    touching: Pose = {**seated, "lean": p.u(15, 55), "shin": _two(p, -25, -3)}
    p.to(slow, **touching, spin=0, arms=direction([p.u(-20, 45), p.u(10, 70)], 20))
    p.mark("sit_down", start)
    p.to(p.u(0.4, 0.9), **seated, arms=any_arms(p)).to(p.u(2, 3))
    start = p.t
    p.to(0.5 * slow, **touching, arms=direction([p.u(0, 45), p.u(20, 70)], 20))
    p.to(p.u(0.6, 1.1) * slow, **_standing(p), arms=p.hanging)
    p.mark("stand_up", start)
    p.to(2)


def bend(p: Puppet) -> None:
    seated = p.chance(0.2)
    up = _seated(p) if seated else _standing(p)
    up.update(arms=p.hanging, tilt=0, twist=0)
    knees = 0 if seated else p.u(0, 1) ** 1.5
    lean = p.u(62, 85) if seated else p.u(60 - 12 * knees, 125 - 50 * knees)
    down = direction([lean + p.u(-10, 25), lean + p.u(0, 30)], p.u(-5, 30))
    other = down if p.chance(0.5) else direction([p.u(-20, 30), p.u(10, 80)], 20)
    stride = 7 + 12 * knees
    legs: Pose = {
        "thigh": _two(p, 12, 25, stride) + 80 * knees,
        "shin": _two(p, 0, 10, stride) - 50 * knees,
    }
    p.to(0, **up).to(2)
    start, turned = p.t, {"tilt": p.rng.normal(0, 14), "twist": p.rng.normal(0, 14)}
    p.to(p.u(0.5, 1.5), **{} if seated else legs, lean=lean, arms=[down, other], **turned)
    known = p.t - 0.15
    p.to(p.u(0.02, 1.2)).to(p.u(0.6, 1.4), **dict(up, arms=any_arms(p)))
    p.mark("bend", start, known)
    p.to(2)


def pick_up(p: Puppet) -> None:
    """In passing: one knee goes down, the trunk dips to a side, and the feet keep turning."""
    dip, side, way = p.u(0.2, 1), p.rng.choice([-1, 1]), p.rng.normal(0, 0.35, 3) * [1, 0, 1]
    lean, turn = p.u(55, 85) - 22 * dip, p.rng.normal(0, 35)
    down = direction([lean + p.u(-15, 30), lean + p.u(-5, 35)], p.u(-5, 45))
    legs: Pose = {
        "thigh": dip * np.array([p.u(70, 115), p.u(20, 100)])[::side],
        "shin": -dip * np.array([p.u(5, 40), p.u(35, 85)])[::side],
    }
    trunk: Pose = {"lean": lean, "tilt": p.u(-35, 35), "twist": p.rng.normal(0, 15)}
    p.to(0, **_standing(p), spin=-turn).to(1.5)
    start, arms = p.t, [down, down if p.chance(0.4) else _loose_arms(p)[0]]
    p.to(p.u(0.5, 1.1), **legs, **trunk, spin=0, shift=way, arms=arms)
    known = p.t - 0.05
    p.to(p.u(0.05, 0.8))
    p.to(p.u(0.5, 1.1), **_standing(p), twist=0, spin=p.rng.normal(0, 45), arms=any_arms(p))
    p.mark("bend", start, known)
    p.to(1.5)


def fall(p: Puppet) -> None:
    seated = p.chance(0.2)
    p.to(0, **_seated(p) if seated else _standing(p), arms=any_arms(p))
    p.to(p.u(1, 2), shift=(0, 0, p.u(0, 2) * p.chance(0.3) * (not seated)))
    start, quick, side = p.t, p.u(0.35, 0.85), p.rng.choice([-1, 1])
    # Backward most often: that is the one that passes for sitting down.
    way = p.rng.choice(4, p=[0.21, 0.37, 0.21, 0.21])
    # With the hips already on the bed, only its pace tells a fall from lying down.
    quick *= 0.5 if seated and way == 3 else 1
    crumpled: Pose = {"thigh": _two(p, 30, 110, 10), "shin": _two(p, -55, -10, 8)}
    halfway: list[Pose] = [
        {"thigh": _two(p, 10, 60, 12), "shin": _two(p, -85, -30), "lean": p.u(25, 70)},
        crumpled | {"lean": p.u(10, 55), "pitch": p.u(-35, -5)},
        crumpled | {"lean": p.u(0, 45), "roll": side * p.u(10, 45)},
        {"thigh": _two(p, 20, 70), "shin": -15, "lean": p.u(0, 25), "pitch": p.u(-30, -10)},
    ]
    down: list[Pose] = [
        {"thigh": _two(p, 0, 30, 8), "shin": _two(p, -30, 0), "pitch": p.u(75, 92)},
        _lying_legs(p) | {"pitch": p.u(-92, -80), "spin": p.u(-50, 50)},
        _lying_legs(p) | {"roll": side * p.u(75, 92), "spin": p.u(-50, 50)},
        # Backward onto a bed, with the feet still on the floor.
        {"thigh": _two(p, -5, 25), "shin": _two(p, -80, -25), "pitch": p.u(-92, -75)},
    ]
    p.to(quick, **halfway[way], arms=_loose_arms(p))
    if way == 1 and p.chance(0.6):
        landed: Pose = {"thigh": _two(p, 105, 140), "shin": _two(p, 0, 50), "pitch": 0}
        p.to(quick * p.u(0.5, 0.9), **landed, lean=p.u(-30, 25))
    # The head often stays off the floor, on an elbow or against something.
    p.to(
        quick * p.u(0.6, 1.4),
        **down[way],
        lean=p.u(-5, 60 if way == 1 else 20),
        arms=_loose_arms(p),
    )
    p.mark("fall", start)
    p.to(p.u(0.3, 1), arms=_loose_arms(p)).to(2.5)


def fall_from_bed(p: Puppet) -> None:
    p.on_floor, side = False, p.rng.choice([-1, 1])
    p.to(0, **_lying(p) | {"spin": 0}).to(1.5).to(p.u(0.5, 1.2), spin=side * 70)
    start = p.t
    floor = (side * p.u(0.6, 1.3), -p.u(0.9, 1.4), 0)
    p.to(p.u(0.5, 1), spin=side * p.u(90, 200), shift=floor, arms=_loose_arms(p), **_lying_legs(p))
    p.mark("fall", start)
    p.to(3)


def go_to_bed(p: Puppet) -> None:
    """Lying back from sitting, and sitting up again. The hips stay put, as in no fall."""
    p.on_floor, side = False, p.rng.choice([-1, 1])
    upright = (_seated(p) if p.chance(0.7) else _on_the_floor(p)) | {"pitch": 0, "roll": 0}
    over: Pose = {"pitch": -88} if p.chance(0.5) else {"roll": side * 88}
    p.to(0, **upright, arms=any_arms(p)).to(1.5)
    lying = _lying_legs(p) | over | {"lean": p.u(0, 20), "spin": p.u(-60, 60), "shin_out": 0}
    p.to(p.u(1.1, 3.5), **lying, arms=_loose_arms(p), shift=p.rng.normal(0, 0.2, 3) * [1, 0.2, 1])
    p.to(p.u(1, 2.5)).to(p.u(1, 3), **upright, spin=0, arms=any_arms(p)).to(1.5)


def lie(p: Puppet) -> None:
    """Lying, and turning over."""
    p.on_floor = False
    p.to(0, **_lying(p))
    while p.t < 7:
        p.to(p.u(1, 3)).to(p.u(1, 2.5), **_lying(p))


def get_down(p: Puppet) -> None:
    """To the floor with care, by way of hands and knees, and up again."""
    kneeling: Pose = {"thigh": _two(p, 10, 60), "shin": -88, "lean": p.u(55, 85), "pitch": 0}
    kneeling["arms"] = direction([80, 80], 10)
    p.to(0, **_standing(p)).to(1)
    p.to(p.u(1.3, 2.2), **kneeling).to(p.u(0.3, 1))
    p.mark(UNSURE, 1)
    p.to(p.u(1.3, 2.5), thigh=0, shin=-5, lean=0, pitch=88, arms=_loose_arms(p)).to(2)
    p.to(p.u(1, 2), **kneeling).to(1)


def exercise(p: Puppet) -> None:
    """Repetitions that are none of the labels."""
    straight, bent = direction([80, 80], 15), direction([p.u(-30, 0), 85], [p.u(-70, 0), 10])
    back: Pose = {"pitch": -90, "thigh": 50, "shin": -55, "arms": any_arms(p)}
    lifting: Pose = {"pitch": -90, "shin": -80}
    pairs: list[tuple[Pose, Pose]] = [
        ({"pitch": p.u(62, 72), "arms": straight}, {"pitch": p.u(80, 88), "arms": bent}),  # push-up
        (back | {"lean": 0}, back | {"lean": p.u(25, 90)}),  # sit-up
        (back | {"thigh": 5, "shin": 5}, back | {"thigh": 75, "shin": 70}),  # leg raise
        (lifting | {"arms": bent}, lifting | {"arms": straight}),  # bench press
        ({"tilt": -p.u(15, 35)}, {"tilt": p.u(15, 35)}),
        ({"twist": -p.u(30, 70), "arms": any_arms(p)}, {"twist": p.u(30, 70)}),
    ]
    kind, beat = p.rng.integers(len(pairs)), p.u(0.6, 1.5)
    p.on_floor = kind not in (1, 2, 3)
    p.to(0, **pairs[kind][0]).to(1)
    while p.t < 7:
        p.to(beat, **pairs[kind][1]).to(beat, **pairs[kind][0])


def on_apparatus(p: Puppet) -> None:
    """Pull-ups, dips and pedalling, with the feet off the floor."""
    wide, beat = p.u(20, 90), p.u(0.7, 1.6)
    hanging: Pose = {"thigh": _two(p, -5, 25), "shin": _two(p, -80, 0), "shift": 0}
    bar = [direction([p.u(150, 172), 178], wide), direction([p.u(25, 70), 170], wide)]
    rails = [direction([8, 3], 90), direction([p.u(-80, -55), 5], -15)]
    saddle: Pose = {"lean": p.u(5, 45), "arms": direction([p.u(45, 85), p.u(70, 100)], 8)}
    thighs, shins = np.array([p.u(65, 85), p.u(20, 35)]), np.array([p.u(-40, -25), p.u(-12, 0)])
    pedals: list[Pose] = [saddle | {"thigh": thighs[::i], "shin": shins[::i]} for i in (1, -1)]
    ways: list[tuple[float, Pose, Pose]] = [
        (beat, hanging | {"arms": bar[0]}, {"arms": bar[1], "shift": (0, p.u(0.6, 1), 0)}),
        (beat, hanging | {"arms": rails[0]}, {"arms": rails[1], "shift": (0, -p.u(0.3, 0.5), 0)}),
        (p.u(0.3, 0.6), pedals[0], pedals[1]),
    ]
    beat, first, second = ways[p.rng.integers(len(ways))]
    p.on_floor = False
    p.to(0, **first)
    while p.t < 7:
        p.to(beat, **second).to(beat, **first)


POSTURES: Scripts = {
    squat: 5,
    sit_and_stand: 4,
    bend: 3,
    pick_up: 4,
    fall: 7,
    fall_from_bed: 1,
    go_to_bed: 3,
    lie: 1,
    get_down: 1,
    exercise: 2,
    on_apparatus: 1,
}
