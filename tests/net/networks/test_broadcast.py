import pytest

from dcep.core.units import SECOND
from dcep.net.network import NOBODY, Outcome
from dcep.net.networks.dtn import Epidemic
from dcep.net.networks.ideal import Ideal
from dcep.net.networks.radio import Olsr, Radio
from tests.net.wifi.scenes import QUIET, US, chain, scripted

MODELS = [Ideal(kind="ideal"), Radio(kind="radio"), Olsr(kind="olsr"), Epidemic(kind="epidemic")]
TAG = 3


def broadcast(model, contacts, senders, off=()):
    """All at once, of 100 bytes. Gives the network, and by sender when it was heard and by whom."""
    network, heard = model.build(scripted(contacts), 1), {}
    top = network.dtn or network
    while top.advance(QUIET)[0] < QUIET:
        pass
    network.take_hops()
    for node in off:
        top.switch(node, on=False)
    for sender in senders:
        network.broadcast(sender, sender, sender, 100, TAG, 0)
    while (step := top.advance(QUIET + SECOND // 2))[1] != NOBODY:
        heard[step[1]] = step[0] - QUIET, sorted(network.audience(step[1], step[1]))
    return network, heard


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.kind)
def test_a_broadcast_is_one_row_and_reaches_the_neighbours_that_are_on(model):
    """On the radio: DIFS, the preamble, and 164 bytes at 1 Mb/s."""
    network, heard = broadcast(model, [(0, 1), (0, 2), (0, 3), (1, 4)], [0], off=[3])
    on_air_ns = 1000 * US if model.kind == "ideal" else (192 + 8 * 164) * US
    assert heard == {0: (on_air_ns + 50 * US * (model.kind != "ideal"), [1, 2])}
    hops = network.take_hops()
    assert hops[hops["tag"] == TAG][["receiver", "attempts", "outcome"]].tolist() == [
        (NOBODY, 1, Outcome.DELIVERED)
    ]
    assert sorted(network.take_receptions()["receiver"]) == [1, 2]
    if not model.carries:
        assert (network.airtime(0).sent_ns, network.airtime(1).heard_ns) == (on_air_ns, on_air_ns)


@pytest.mark.parametrize("model", MODELS[:3], ids=lambda model: model.kind)
def test_one_that_is_off_or_alone_is_not_heard(model):
    network, heard = broadcast(model, chain(2), [0, 1], off=[1])
    hops = network.take_hops()
    assert not heard and sorted(hops[["sender", "outcome"]].tolist()) == [
        (0, Outcome.UNHEARD),
        (1, Outcome.SENDER_DOWN),
    ]


def test_hidden_senders_collide_on_the_radio_and_nothing_is_sent_again():
    network, heard = broadcast(Radio(kind="radio"), chain(5), [1, 3])
    assert {sender: nodes for sender, (_, nodes) in heard.items()} == {1: [0], 3: [4]}
    assert network.take_hops()["attempts"].tolist() == [1, 1]
    assert network.beacon_totals()["messages"].sum() == 0


def test_broadcasts_do_not_count_as_beacons():
    with_some, without = (broadcast(Olsr(kind="olsr"), chain(3), senders)[0] for senders in ([1], []))
    assert with_some.beacon_totals().tolist() == without.beacon_totals().tolist() != [(0, 0)] * 3
