import pytest

from dcep.errors import InputError
from tests.traces.formats.text_files import contacts, read

PLAN = """\
# contact plan
a contact +0 +12 1 2 100000
a contact +0 +12 2 1 100000
a contact +30 +45 2 7 100000
a contact +30 +45 7 2 100000
a range +0 +12 1 2 1
a range +30 +45 2 7 1
"""
NOON_S = 1_717_156_800  # of 2024-05-31


def test_both_directions_make_one_contact(tmp_path):
    trace = read(tmp_path, PLAN)
    assert (trace.format, trace.start_s, trace.end_s) == ("ion", 0, 45)
    assert contacts(trace) == [("1", "2", 0, 12), ("2", "7", 30, 45)]
    assert [warning[:8] for warning in trace.warnings] == ["2 ranges"]


@pytest.mark.parametrize(
    "content",
    [
        f"## begin ionadmin\n1 1 ''\ns\n{PLAN}m production 1000000\n## end ionadmin\na plan 2 ltp/2\n",
        "a contact +1 +3600 1 1 100000\na contact -1 -1 2 2 0\na contact 0 0 1 7 0\n" + PLAN,
        PLAN.replace(" ", "\t").replace("100000", "100000 1.0  # a pass").upper(),
        PLAN + "a contact +50 +60 1 2 9\na contact +5 +9 1 7 9\nd contact +50 1 2\nd contact * 1 7\n",
        PLAN.replace("a contact +30 +45 2 7", "@ +30\na contact +0 +15 2 7").replace("+30 +45 7", "+0 +15 7"),
        PLAN + "a contact +50 +60 1 2 0\n",
    ],
)
def test_the_same_plan_among_other_commands(tmp_path, content):
    trace = read(tmp_path, content)
    assert (contacts(trace), trace.start_s, trace.end_s) == (contacts(read(tmp_path, PLAN)), 0, 45)


def test_dates_are_utc_and_a_lone_direction_is_counted(tmp_path):
    content = "a contact 2024/05/31-12:00:00 2024/05/31-12:10:00 10 9 5\n@ 2024/05/31-13:00:00\n"
    trace = read(tmp_path, content + "a contact +5 +9 9 10 5\n")
    assert contacts(trace) == [("9", "10", NOON_S, NOON_S + 600), ("9", "10", NOON_S + 3605, NOON_S + 3609)]
    assert trace.warnings[0].startswith("2 contacts have no equal")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a contact +50 +60 1 2", "expected 'a contact START"),
        ("a contact +60 +50 1 2 9", "before it starts"),
        ("a contact +50 +nan 1 2 9", "expected a time"),
        ("a contact 2024/13/01-00:00:00 +9 1 2 9", "expected a time"),
        ("a contact 2024/05/31-12:00:00 2024/05/31-12:10:00 1 2 9", "'@ DATE'"),
        ("a contcat +50 +60 1 2 9", "a command of ION"),
        ("contact +50 +60 1 2 9", "a command of ION"),
    ],
)
def test_a_fault_names_its_line(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"trace:8: .*{cause}"):
        read(tmp_path, PLAN + line)
