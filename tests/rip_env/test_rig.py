from importlib import resources

import pytest

from rip_env import InputError, load_rig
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
