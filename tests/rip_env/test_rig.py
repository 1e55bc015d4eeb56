from importlib import resources

import pytest

from rip_env import InputError, evolve_controller, load_rig, simulate
from rip_env.physics.linear import check_motor

TEXT = (resources.files("rip_env.physics") / "rigs/qube-servo-2.toml").read_text()


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    return load_rig(tmp_path / "mine.toml")


def test_built_in_rigs_and_defaults():
    qube, srv02 = load_rig("QUBE-Servo-2"), load_rig("srv02")
    assert (qube.pendulum.mass, qube.motor.gear_ratio, qube.arm.spring, qube.hardware.delay_steps) == (
        0.024,
        1,
        0,
        1,
    )
    assert (srv02.motor.gear_ratio, srv02.hardware.encoder_counts) == (70, 4096)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("[arm]", "[Arm]").replace("\nmass", "\nMASS"),
        TEXT.replace("max_voltage = 10.0", "max-voltage = 10"),
        TEXT.replace("0.024", '"0.024"'),
    ],
    ids=["bom", "crlf", "case", "hyphen", "quoted"],
)
def test_a_file_as_people_type_it_gives_the_same_rig(tmp_path, text):
    assert load(tmp_path, text) == load_rig("qube-servo-2")


def test_a_rig_without_a_name_takes_its_files(tmp_path):
    assert load(tmp_path, TEXT.replace("name =", "# name =")).name == "mine"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\nmass", "\nmas", "unknown key 'pendulum.mas'; did you mean 'mass'"),
        ("[motor]", "[moter]", "did you mean 'motor'"),
        ("0.024", "-0.024", "'pendulum.mass' is -0.024: it should be greater than 0"),
        ("0.024", "nan", "pendulum.mass"),
        ("0.024", "true", "pendulum.mass"),
        ("0.024", '"24 g"', "pendulum.mass"),
        ("0.024", "0,024", "line 10"),
        ("0.085", "85", "arm.length"),
        ("resistance = 8.4", "", "'motor.resistance' is missing"),
        ("resistance = 8.4", "resistance = 8.4\nResistance = 2", "twice"),
    ],
)
def test_a_bad_file_is_named_with_its_key(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"mine.toml.*{message}"):
        load(tmp_path, TEXT.replace(old, new))


def test_another_encoding_and_an_unknown_name_give_the_cure(tmp_path):
    with pytest.raises(InputError, match="save it as UTF-8"):
        load(tmp_path, TEXT, "utf-16")
    with pytest.raises(InputError, match="qube-servo-2, qube-servo-3, srv02"):
        load_rig("qube")


def test_a_motor_too_weak_to_balance_is_refused(make_rig):
    check_motor(make_rig(motor={"max_voltage": 3}))
    with pytest.raises(InputError, match=r"too weak.*max_voltage is 2"):
        check_motor(make_rig(motor={"max_voltage": 2}))


def built_in(name):
    return (resources.files("rip_env.physics") / f"rigs/{name}.toml").read_text()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (
            "current-200hz",
            "max_current = 1.0",
            "max_current = 1.0\nresistance = 4.5",
            "motor.resistance does not belong",
        ),
        ("current-200hz", 'kind = "current"', "", 'motor.max_current does not belong.*kind = "current"'),
        ("current-200hz", '"current"', '"torque"', "motor.kind is 'torque'; choose from voltage, current, stepper"),
        ("stepper-200hz", "steps = 1600", "", "'motor.steps' is missing"),
        ("stepper-200hz", "period = 0.005", "period = 0.005\ndead_zone = 1", "dead_zone' does not belong"),
        ("stepper-200hz", "period = 0.005", "period = 200", "hardware.period.*0.001 to 0.05"),
        ("stepper-200hz", "period = 0.005", "period = 0.0005", "hardware.period"),
        ("geared-50hz", "period = 0.02", "delay = 0.01\ndelay_steps = 1", "both delay and delay_steps"),
        ("geared-50hz", "period = 0.02", "delay = 15", "delay is 15; give seconds"),
        ("geared-50hz", "dead_zone = 1.2", "dead_zone = 12", "dead_zone.*cannot move"),
        ("geared-50hz", "damping = 5e-6", "", "'arm.damping' is missing"),
    ],
)
def test_a_key_that_does_not_fit_the_drive_or_the_loop_is_named(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, built_in(name).replace(old, new))


@pytest.mark.parametrize(
    ("name", "tables", "key"),
    [
        ("qube-servo-2", {"arm": {"friction": 1.0}}, "arm.friction"),
        ("qube-servo-2", {"pendulum": {"friction": 0.01}}, "pendulum.friction"),
        ("geared-50hz", {"hardware": {"dead_zone": 11.9}}, "hardware.dead_zone"),
        ("current-200hz", {"motor": {"max_current": 0.01}}, "motor.max_current"),
        ("stepper-200hz", {"motor": {"max_acceleration": 1}}, "motor.max_acceleration"),
        ("stepper-200hz", {"motor": {"max_speed": 0.1}}, "motor.max_speed"),
    ],
)
def test_evolve_refuses_a_rig_that_cannot_move_and_names_the_key(make_rig, name, tables, key):
    with pytest.raises(InputError, match=key):
        evolve_controller(make_rig(name, **tables))


def test_a_motor_with_no_back_emf_is_simulated(make_rig):
    assert simulate(lambda _: 0.01, make_rig("geared-50hz", motor={"back_emf_constant": 0})).complete
