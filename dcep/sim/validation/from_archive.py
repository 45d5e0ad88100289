"""Turns a CEP run into a case, so that ns-3 can carry the same datagrams over the same movement."""

from pathlib import Path

import polars as pl

from dcep.archive.reader import Archive
from dcep.core.movement import Movement
from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.net.networks.radio import Olsr
from dcep.sim.validation.cases import Case
from dcep.sim.validation.traffic import Datagram


def case_from_archive(folder: Path, run_id: str | None = None) -> Case:
    """Of the archive's first run, unless one is named. Every resend is a datagram of its own.

    So is every hop, unless the transport is `fixed_timer`: the others have relays send messages anew, and
    the log does not say which.
    """
    archive = Archive(folder)
    runs = archive.table("runs").filter(run_id is None or pl.col("run_id") == run_id).collect()
    if runs.is_empty():
        raise InputError(f"{folder}: no run {run_id}")
    run = runs.row(0, named=True)
    config = archive.config(run)
    if config["network"]["kind"] != "olsr":
        raise InputError(f"{folder}: expected a run on network=olsr, found {run['network']}")

    def table(name: str) -> pl.LazyFrame:
        return archive.table(name).filter(pl.col("run_id") == run["run_id"])

    corners = table("trajectories").select("node", pl.col("time_ns") / SECOND, "x_m", "y_m").collect()
    tracks = corners.sort("node", maintain_order=True).partition_by("node", include_key=False)
    hops = table("messages").filter(pl.col("kind") != "beacon")
    if config["transport"]["kind"] == "fixed_timer":
        sent = (
            hops.filter(hop=0)
            .sort("time_ns", "message_id")
            .select("time_ns", "origin", "destination", "bytes")
        )
    else:
        onward = hops.filter(~pl.col("outcome").is_in(["loop", "ttl_expired"]))
        onward = onward.sort("time_ns", maintain_order=True)  # a node's hops end in the order of its queue
        sent = onward.select("time_ns", "sender", pl.coalesce("receiver", "destination"), "bytes")
    return Case(
        name=folder.resolve().name.removesuffix(".zip"),
        description="A CEP run: "
        + " ".join(f"{key}={run[key]}" for key in ("scenario", "query", "placement", "seed")),
        range_m=config["scenario"]["range_m"],
        duration_s=table("phases").collect()["end_ns"].item() // SECOND + 1,
        network=Olsr.model_validate(config["network"]),
        movement=Movement.from_tracks([track.to_numpy() for track in tracks]),
        traffic=[Datagram(*row) for row in sent.collect().iter_rows()],
    )
