"""The parts of a continuous query that need no network."""

from dcep.apps.continuous.merging import Lanes, Replicas
from dcep.apps.continuous.messages import Address, Order, Status
from dcep.apps.continuous.table import PlacementTable
from dcep.apps.runtime.messages import Replica
from dcep.cep.buffer import NO_PROGRESS, StreamElement
from dcep.cep.splitting import compile_query

TREE = compile_query("(A & B) | C")  # A, B, &, C, |


def progress(merged, *arrivals):
    found = []
    for replica, sequence, progress_ns in arrivals:
        merged.note(replica, StreamElement(sequence, None, progress_ns))
        found.append(merged.progress_ns)
    return found


def test_the_fastest_replica_without_a_gap_gives_the_progress():
    one, other = Replica(0, 2), Replica(1, 2)
    arrivals = (one, 1, 20), (other, 0, 5), (one, 0, 10), (other, 1, 15)
    assert progress(Replicas(), *arrivals) == [NO_PROGRESS, 5, 20, 20]


def test_a_replica_that_restarted_counts_once_another_has_covered_its_gap():
    restarted, other = Replica(0, 2, life=1, since_ns=10), Replica(1, 2)
    assert progress(Replicas(), (restarted, 0, 50), (other, 0, 9), (other, 1, 10)) == [NO_PROGRESS, 9, 50]


def test_a_copied_instance_counts_once_all_that_its_forerunner_had_sent_is_in():
    lanes = Lanes()
    arrivals = ((2,), 0, 30), ((), 0, 10), ((), 1, 20)
    merged = [
        lanes.merged(lane, StreamElement(sequence, None, time_ns)) for lane, sequence, time_ns in arrivals
    ]
    assert [(each.sequence, each.progress_ns) for each in merged] == [(0, NO_PROGRESS), (1, 10), (2, 30)]


def status(operator, node, epoch=0, **others):
    return Status(0, (0, operator, 0), Address(epoch, node), 0, **others)


def settled():
    table = PlacementTable(TREE, {})
    for operator in TREE:
        assert not table.is_settled
        table.hear(status(operator.id, 10 + operator.id))
    return table


def test_the_table_follows_a_move_whichever_report_comes_first():
    leaving, arrived = status(2, 12, awaits=(7,)), status(2, 7, epoch=1)
    table, overtaken = settled(), settled()
    table.hear(leaving)
    assert (table.is_settled, table.hosts(2), table.nodes()) == (False, (12,), {7, *range(10, 15)})
    table.hear(arrived)
    overtaken.hear(arrived)
    overtaken.hear(leaving)
    assert [(each.is_settled, each.hosts(2)) for each in (table, overtaken)] == [(True, (7,))] * 2


def test_what_is_borrowed_or_lent_cannot_be_moved():
    table = settled()
    table.hear(status(2, 7, borrowed=True))
    table.hear(status(0, 10, epoch=3))  # of a leaf that was installed in vain
    table.hear(status(3, 13, lent=True))
    assert [table.hosts(each.id) for each in TREE] == [(7,), (7,), (7,), (13,), (14,)]
    orders = (Order(0, (0, each.id, 0), table.status(each.id).address, 1) for each in TREE)
    assert list(map(table.may_follow, orders)) == [False] * 4 + [True]
