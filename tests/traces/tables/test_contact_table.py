import pytest

from dcep.errors import InputError


def listed(recording):
    contacts = recording.content
    ends = ([contacts.labels[node] for node in nodes] for nodes in (contacts.a, contacts.b))
    return list(zip(*ends, contacts.start_s, contacts.end_s, strict=True))


@pytest.mark.parametrize(
    "header",
    [
        "a,b,start,end",
        "Node 1,Node 2,Start Time (s),End Time (s)",
        "source,target,t_start,t_end",
        "id1,id2,first_seen,last_seen",
        "user_a,user_b,from,to",
        "from,to,begin,stop",
        "device_id,peer_id,up,down",
        "# i,j,t1,t2",
    ],
)
def test_a_worked_example(read, header):
    recording = read(f"{header}\n10,2,5,9\n2,10,9,12\n2,2,0,99\n2,x,3,3\n")
    assert (recording.format, recording.start_s, recording.end_s) == ("contacts", 3, 12)
    assert listed(recording) == [("2", "x", 3, 3), ("2", "10", 5, 12)]
    assert [warning[:19] for warning in recording.warnings] == ["1 rows join a node ", "1 contacts overlap "]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("time,a,b,duration (min)\n60,p,q,2\n", {}),
        ("a,b,start,duration_s\np,q,60000,120\n", {"time_unit": "ms"}),
        ("a,b,date,start,end\np,q,1970-01-01,00:01,00:03\n", {}),
        (
            "wer,wen,von,bis\np,q,60,180\n",
            {"columns": {"a": "wer", "b": "wen", "start": "von", "end": "bis"}},
        ),
    ],
)
def test_other_ways_to_give_an_interval(read, content, options):
    assert listed(read(content, **options)) == [("p", "q", 60, 180)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,start,end\n1,2,0,1\n1,2,5,4\n", ":3: .*not before the start"),
        ("a,b,start,end\n1,2,0,1\n1,,5,6\n", ":3: .*a node"),
        ("a,b,start,end\n1,1,0,1\n", ":2: all rows join a node to itself"),
        ("a,b,start,duration\n1,2,1706725800000,20\n", ":1: .*time_unit"),
        ("a,b,start_ms,end\n1,2,1000,2000\n", ":1: .*time_unit"),
    ],
)
def test_a_fault_names_its_line(read, content, message):
    with pytest.raises(InputError, match=r"trace\.dat" + message):
        read(content)
