# What each table and column of an archive means. `make docs` joins this with the schemas into columns.md,
# and fails if a description is missing or stale. Columns that share one are listed as `a, b`.
about: |
  These are the Parquet tables of [an archive](../archive.md). Every table also has `run_id`, and units are in the column names.
  Times are nanoseconds from the start of the run. Readings and derived events share one series of ids within a run.

common:  # for each table that has no description of its own
  run_id: the run
  node: the node, numbered from 0
  query_id: the [query's number](../engine.md#many-queries)
  operator_id: the operator, numbered from 0 within its query
  replica: which copy of the operator, from 0. In a query that was placed anew, from 1,000 times the `generation`. Migration keeps the number
  message_id: the datagram, as in `messages`
  proximity_id: as in `proximities`
  publication_id: as in `publications`
  subscription_id: as in `subscriptions`
  range_id: the range of a range query; otherwise null

sections:
  Runs and metrics:
    runs:
      about: >
        A row per run. It also has a column for each overridden key, and `proximity`, `mobile_query` and `application` if any run has one.
        A group that does not apply to a run is null. [A contest](../own_study.md#a-contest) adds `benchmark.class`, `benchmark.workload` and `benchmark.contestant`.
      columns:
        seed: the seed
        scenario, placement, network, workload: the option that was chosen
        query: the option, or `custom` if `query.text` was overridden
        oracle: whether the placement policy sees the true state. An archive may lack this column
        config: the resolved config as strict JSON, in which infinity is `"inf"`
        digest: the [digest](../archive.md#ids-and-digests) of the run's rows
    sweeps:
      about: >
        A row for each place that a run has in the study. A study's archive also holds runs under other assumptions,
        so filter on `variant == "baseline"` and one `sweep` before averaging.
      columns:
        sweep: the sweep's name
        variant: the set of assumptions
    metrics:
      about: >
        A row per run. Metrics are computed from the other tables, as integer sums that are divided last. A metric with nothing to measure is null,
        as are those of proximity events and range queries in a run without them.
        With [several applications](../models.md#applications), traffic, `readings` and the columns about nodes cover the whole run, and those of ranges and proximity events their own application.
        All others are the first application's.
        In a run of proximity events alone, deliveries stand in for notifications in `expected`, `true_positives`, `false_positives`, `duplicates`,
        `delivery_ratio`, `precision`, `throughput_hz`, `delay_mean_s` and its percentiles.
        In a run of [an own application](../own_application.md) alone, all are null but its traffic, the network's, `records` and the columns about nodes.
        For range queries, the times and the shares answered and prepared leave out each consumer's first range, which follows no switch.
      columns:
        expected: complex events that the reference evaluator finds
        true_positives: expected events that were notified
        false_positives: notifications of anything else
        duplicates: further notifications of expected events
        delivery_ratio: true positives over expected events
        precision: true positives over true and false positives
        deployed: >-
          the share of operators that were ever installed on a node. Each counts once, whatever its replicas and generations,
          and also if a shared operator or a reused computation ran in its place. Null without operators, and in an archive of format 1
        delay_mean_s: mean time from a complex event's last reading to its first notification
        delay_p50_s, delay_p99_s: >-
          the median and the 99th percentile of that time in this run, interpolated linearly. Null under 10 and 500 events.
          Do not average them: tables, figures and claims [pool the events of all seeds](../statistics.md#percentiles)
        delay_p95_s: the same for the 95th percentile. This column has it for any number of events, and it is shown from 100
        throughput_hz: true positives per second of the phase of readings, from `readings_ns` to `drain_ns`. A query's is over that same time
        delay_network_s: the part of the mean delay between nodes, including resends and waits for a route, for an operator that had not yet arrived, at a gate for a request, and in an outbox
        delay_buffering_s: the part in tuple buffers, where an event also waits for what its operator has asked for
        delay_queueing_s: the part spent waiting for processors
        delay_processing_s: the part in processors
        overhead_messages: >-
          what the middleware hands to the network, once per hop: the rows of `messages` with `attempts > 0`, except beacons.
          Figures call it Overhead, unless a study names another `overhead`
        overhead_bytes: their UDP payload, without headers
        radio_bytes, wired_bytes, cellular_bytes: "`overhead_bytes` [by kind of link](../infrastructure.md#bytes-by-kind-of-link). Null without a backhaul"
        handovers: how often a node attached to another roadside unit than its last. Null without a backhaul
        air_bytes: >-
          [everything that the nodes sent](../network.md#bytes-on-the-air) until the run ended: every attempt with its headers, link-layer ACKs and routing traffic.
          Figures call it On the air. Null in an archive of format 1
        load_max_bytes: the most of `air_bytes` that one node sent. Null in an archive of format 1
        load_fairness: >-
          Jain's index of the nodes' `air_bytes`: 1 if all sent equally much, and 1/n if one of n sent everything.
          [The table `load`](../sharing.md#delays-and-load) has each node's
        ? subscription_messages, unsubscription_messages, event_messages, marker_messages, reconfiguration_messages, placement_messages,
          adaptation_messages, migration_messages, request_messages, ack_messages, summary_messages, announcement_messages, application_messages
        : >-
          `overhead_messages` by kind, resends included; they add up to it. Markers are watermarks. Events forwarded to a migrated operator count as events.
          A [bundle](../mobility_aware.md#bundles) counts once: as an event if it has any, with the bytes of its watermarks too.
          Requests ask an input for events or progress; they are 0 in an archive that lacks these columns
        ? subscription_bytes, unsubscription_bytes, event_bytes, marker_bytes, reconfiguration_bytes, placement_bytes,
          adaptation_bytes, migration_bytes, request_bytes, ack_bytes, summary_bytes, announcement_bytes, application_bytes
        : the same for `overhead_bytes`. A piggybacked acknowledgement counts with the message that carries it
        ? resent_subscription_messages, resent_unsubscription_messages, resent_event_messages, resent_marker_messages,
          resent_reconfiguration_messages, resent_placement_messages, resent_adaptation_messages, resent_migration_messages, resent_request_messages
        : the hops of resent copies among those messages. Figures and tables call their sum `resent_messages`
        retransmissions: >-
          resent copies, counted as they leave their origin: not per hop, and without link-layer retries or what a relay repeats under `hop_by_hop`.
          Under DTN routing, a copy counts each time that it leaves its origin
        beacon_messages, beacon_bytes: routing packets until the run ended, a time that differs between policies
        readings: readings made
        late_events: events dropped as late
        shed_events: events shed at a bound
        selectivity_asked: the selectivity of a [generated query](../models.md#generated-queries)
        selectivity_achieved: the queries' readings over their expected events
        plans: rounds of planning on a sink
        infeasible_plans: those that found no plan within the constraints
        optimality_gap: the largest [gap](../placement.md#the-integer-program) of the integer program's plans; null under any other policy
        solver_timeouts: its rounds that `placement.time_limit_s` cut short. A run with any is not repeatable
        recoveries: how often a sink placed a query anew, after a [failed host](../adaptation.md#failed-hosts) or a [stall](../transport.md#waiting-without-stalling)
        migrations: moves of operators that began
        migration_downtime_s: the total time for which moving operators ran nowhere. It ends if a recovery replaces the operator
        migration_lost_events: events that a moving operator held and lost
        migration_doubled_events: events that both instances of a moving operator sent
        usage_bytes: >-
          the placement's network usage in [an oracle's model](../placement.md#bounds), in bytes times hops. An operator counts as on its first host before it has one,
          and the usage is null if it never gets one, and under `communication=push_pull`, as the model sends every event. On a static network without loss it equals `event_bytes`, less piggybacked acknowledgements
        static_bytes, clairvoyant_bytes, floor_bytes: the three bounds on that usage. A run that pulls may send less
        static_gap, clairvoyant_gap, floor_gap: the usage over each bound, minus 1
        placement_s: >-
          from the subscription until every operator has a host and every leaf is fed. With several queries, the slowest.
          An operator whose groups are spread needs all its hosts; of many producers, the first is enough
        placed_in_time: whether that was before the query's readings
        energy_j: "[energy](../components.md#energy) used by all nodes until the run ended"
        energy_sending_j, energy_receiving_j, energy_beacon_j, energy_processing_j, energy_idle_j: its parts. Sending and receiving leave out beacons
        network_lifetime_s: from the start of the run until the first battery ran flat; null if none did
        flat_nodes: nodes whose battery ran flat
        crashes: crash faults
        deactivations: how often an operator was deactivated for lack of memory or energy
        switches: changes of placement or routing by automatic reconfiguration
        link_change_interval_s: the mean time between two links coming or going, up to the horizon
        publications: proximity events raised
        sent_events: those whose producer was up and inside its proximity
        proximity_expected: deliveries that were due
        proximity_deliveries: all deliveries made
        proximity_delivery_ratio: the share of the due deliveries that were made
        cached_deliveries: deliveries from a producer's cache of events that were not due. They are neither true nor false
        cost_per_event: broadcasts of events over events sent
        relays_per_consumer: broadcasts of events by nodes other than the producer, over due deliveries
        filtered_share: of the events that reached a node, the share that it did not deliver. This is the STEAM thesis's filter precision
        discovery_cost: broadcasts of announcements over those by producers
        coverage: the time that nodes knew of a proximity over the time that they were in it, from the first event on. It can exceed 1
        discovery_latency_s: from entering a proximity, or its first announcement, to knowing of it; 0 if it was known. Visits that ended sooner are left out
        ranges: how many ranges the consumers had
        recall: the delivery ratio, under its usual name for range queries
        first_result_s, first_result_median_s: the mean and the median time from a switch to the range's first true result, over the ranges that got one
        answered_share: ranges that got a result over those that should have
        catch_up_s: from a switch until the consumer knows that it has every result from before it, over the ranges where that happened
        closed_share: the share of ranges whose closing watermark came in time
        prepared_share: the share of ranges that were requested ahead
        reused_share: the share of ranges that another request's computation answered
        records: the rows that an own application logged; null without one
    query_metrics:
      about: A row per query, with those metrics that can be told apart by query. A producer's join belongs to none.
      like: metrics
    failures:
      about: >
        Only if [runs failed](../running.md#when-runs-fail), which are then in no other table. A row for each place of each in the study, with its keys as in `runs`.
      columns:
        sweep, variant: as in `sweeps`
        error: what went wrong
        command: the `dcep run` command that repeats it
    queries:
      about: A row per query.
      columns:
        sink: the node that asks
        text: the query
        subscribed_ns: when it subscribed
        start_ns, end_ns: it covers the readings from the start to just before the end
        readings: how many readings its streams had in that time
        selectivity_asked: that of a generated query
    phases:
      about: A row per run.
      columns:
        subscription_ns, readings_ns, drain_ns: when each [phase](../models.md#a-run) begins
        horizon_ns: the latest possible end
        end_ns: the actual end

  Messages:
    messages:
      about: >
        A folder of Parquet files, with a row per hop of every datagram, in order of completion. Beacons have rows only with `log.beacons=true`.
        Under DTN routing each transfer is a hop, so a message's rows form a tree that a failed transfer does not end.
      columns:
        time_ns: when the sender got the datagram; under DTN routing, when it was queued for the radio
        end_ns: when the receiver got it, or it was lost
        message_id: one datagram from end to end. A resent copy has a new id. Beacons and summaries count down from -1
        kind: >-
          `subscription`, `unsubscription`, `event`, `marker` (a watermark), [`request`](../communication.md), `reconfiguration`, [`placement`](../placement.md#protocols),
          [`adaptation`, `migration`](../adaptation.md), `ack`, [`announcement`](../proximity.md#discovery), [`application`](../own_application.md), [`summary`](../carrying.md#a-contact) or `beacon` (a routing packet)
        query_id: the query that it is charged to. Null for beacons, summaries, the messages of proximity events and of an own application, and readings sent to a broker's history
        origin, destination: the ends of its path
        sender, receiver: the ends of this hop. The receiver is null for a broadcast, and where no next hop was chosen
        bytes: UDP payload
        attempts: "link-layer transmissions: 1 on a lossless link, 0 if it was never sent"
        hop: 0 at the origin
        resend: how many copies had left the origin before this one
        outcome: >-
          `delivered`: it reached its receiver, even if no ACK came back; a broadcast reached someone.<br>
          `no_route`, `loop` (back at its origin), `ttl_expired`: the hop never began, and has no receiver and no attempt.<br>
          `out_of_range`: it used up its attempts, and the next hop had moved away.<br>
          `retry_limit`: the same with the next hop in range, so by collisions or fading; or a cellular link lost it.<br>
          `queue_full`, `queue_expired`: the queue dropped it. Expiry is noticed when the queue is next used.
          What AODV's route buffer drops, for any reason, has no receiver.<br>
          `sender_down`, `receiver_down`: it was queued on a node that crashed or left, or used up its attempts on one.<br>
          `unheard`: nobody decoded the broadcast.<br>
          `in_flight`: it was queued or on the air when the run ended
    contents:
      about: A row per datagram of the middleware. One that never left its node has no hop.
      columns:
        original_id: the `message_id` of its first copy
        event_id: the event that it carries, unless `bundles` lists its events
        progress_ns: the watermark that it carries, or a bundle's last; 2^62 ends a stream
        operator_id: the operator that it subscribes or unsubscribes; of a request, the operator whose input it asks
        acknowledged_id: the message that it acknowledges
    traffic:
      about: >
        Totals of the hops that count as overhead. With `log.level=metrics` it stands in for `messages`, `contents`, `bundles`, `waits`, `carried`,
        `receptions`, `broadcasts` and `refusals`, which are then empty. Otherwise it is empty itself.
      columns:
        kind: as in `messages`
        resent: whether these are resent copies
        first_hop: whether these hops leave the origin
        messages, bytes: the hops, and their payload
    bundles:
      about: A row for each event in [a message that has several events or watermarks](../mobility_aware.md#bundles). Such a message has no `event_id` in `contents`.
      columns:
        original_id: of the message's first copy
        event_id: one of its events
    waits:
      about: A row per message that [the transport](../transport.md) held back. Watermarks have one only if they never left.
      columns:
        destination, kind: as in `messages`
        time_ns: when the wait began
        end_ns: when it left, its routing changed or its node crashed; otherwise null
        cause: "`no_route` or `window`"
    carried:
      about: A row per copy of a message that a node stored under [DTN routing](../carrying.md).
      columns:
        time_ns, end_ns: its stay on the node
        cause: "why that ended: `delivered`, `expired`, `evicted`, `handed_over`, `crashed` or `still_held`"
    beacons:
      about: A row per node.
      columns:
        messages, bytes: the routing packets that it sent, and a backhaul's signals. Each attempt at a unicast one counts
    air:
      about: A row per node, at any `log.level`.
      columns:
        frames: the frames that it sent, including link-layer retries and ACKs
        bytes: their size with headers
    receptions:
      about: A row per reception of a broadcast. Beacons have rows only with `log.beacons=true`.
      columns:
        time_ns, receiver: when it was heard, and by whom

  Events:
    readings:
      about: A row per reading.
      columns:
        reading_id: its id
        time_ns: its event time
        stream: its stream
        sequence: its number at its source; -1 for a proximity event that came late or never
        value: its attribute `value`
    attributes:
      about: A row per further attribute of a reading that a query tests.
      columns:
        reading_id: as in `readings`
        name: the attribute
        value, text: its value, as a number or as text
    events:
      about: A row per derived event.
      columns:
        event_id: its id
        time_ns: when it was made
        start_ns, end_ns: its span in event time
        inputs: the ids of its inputs; in the file, null for [a long window](../archive.md#long-windows)
        arrived_ns, released_ns, started_ns: when the input that completed it arrived, left the tuple buffer, and got the processor
    discards:
      about: >
        A row per event that went no further. So every reading or event is the input of another, notified, discarded,
        or last seen in a message that never arrived.
      columns:
        time_ns: when
        event_id: the reading or event
        cause: >-
          By the query: `filtered`, `block_broken`, `expired` (its window passed), `unmatched` (nothing came before it in a sequence), `negated`,
          `merged` (a simultaneous alternative fired), `not_pulled` (no request wanted it).<br>
          By the engine: `late`, `shed_queue`, `shed_buffer`, `shed_partial`, `not_subscribed`, `unsubscribed`,
          `undelivered` (a proximity event never reached its stream's source).<br>
          As redundant: `duplicate` (a further copy of a message), `replicated` (another replica's came first),
          `superseded` (another generation reports it, or it is outside its consumer's range).<br>
          By faults: `source_down`, `crashed`, `out_of_memory`, `store_full`.<br>
          By migration: `state_lost` (its operator moved without it), `handed_over` (the new instance has it too), `doubled` (both instances sent it).<br>
          At the end of the run: `still_buffered`, `still_queued`, `still_partial`, `still_stored` (its operator was not active), `still_migrating`,
          `still_unclaimed` (its operator never arrived), `still_unasked` (at a gate), `still_unsent` (in an outbox).<br>
          What a gate discards has the gate's `node`, and the `operator_id` that it was for
    expected:
      about: A row per event of the reference evaluator.
      columns:
        expected_id: its id
        start_ns, end_ns: its span in event time
        readings: the ids of its readings; in the file, null if it has [a long window](../archive.md#long-windows)
        stand_ins: the readings of simultaneous alternatives; null likewise
    notifications:
      about: A row per event that reached the application.
      columns:
        time_ns: when
        event_id: the event
        expected_id: the expected event that it reports; null if it is false
        readings: the ids of its readings; in the file, null if it has [a long window](../archive.md#long-windows)
        network_ns, buffering_ns, queueing_ns, processing_ns: the parts of its delay, as in `metrics`
    windows:
      about: A row per [long window](../archive.md#long-windows) in a list of ids, and per other reading in that list.
      columns:
        list_name: "`events.inputs`, `expected.readings`, `expected.stand_ins` or `notifications.readings`"
        owner_id: the `event_id` or `expected_id` of the list's row
        series_id, first_position, last_position: the window's series in `window_readings`, and its ends there, both included
        reading_id: or else a single reading
    window_readings:
      about: A row per reading in a series, of which each long window is a stretch.
      columns:
        list_name: as in `windows`
        series_id: numbered from 0 for each list and query
        position: in the series, from 0
        reading_id: as in `readings`

  Operators:
    operators:
      about: A row per operator.
      columns:
        parent_id: the operator that it feeds
        kind: "`leaf`, `aggregate`, `and`, `or`, `then`, `overlap`, or the name of an own operator"
        stream: a leaf's stream
        text: its part of the query
    hosts:
      about: A row each time that an operator was installed on a node, or arrived there.
      columns: {time_ns: when}
    removals:
      about: A row each time that an operator was removed from a node, or left it.
      columns: {time_ns: when}
    activations:
      about: A row each time that an operator was deactivated or resumed.
      columns:
        time_ns: when
        active: whether it is active from then on
    unplaced:
      about: A row per operator whose placement was given up.
      columns:
        time_ns, node: when, and on which node
        reason: why
    feeds:
      about: A row per leaf whose source began to send to it.
      columns:
        time_ns: when
        node: the source
    spreads:
      about: >-
        A row per operator whose groups were placed on their own. Its rows in `hosts` are then of its
        instances, and not of replicas.
      columns:
        time_ns: when that was decided
        generation: how often its query had been placed anew
        attribute: by which its groups were dealt to hosts; null where each producer runs its own
        instances: how many hosts that were; null likewise
    holdups:
      about: >-
        A row for each time in which an input of many producers waited for one of them, and fell more than two
        `middleware.marker_interval_s` behind.
      columns:
        time_ns: when it began to wait for that one
        end_ns: when it went on, or began to wait for another; null if it still waited when the run ended
        operator_id: whose input it is
        node: that tracks the producers' progress
        producer: the slowest, or one that had never reported
        progress_ns: the event time after which events had to wait
    silences:
      about: A row each time that an input stopped waiting for one of its many producers.
      columns:
        time_ns: when
        operator_id: whose input it is, or the first of several leaves that share it; null for the sink's
        node: that tracks the producers' progress
        producer: the node that was silent
        progress_ns: the event time up to which it had reported
    shares:
      about: A row per operator for which an equal one serves.
      columns:
        time_ns, node: when and where its subscription met the other
        serving_query_id, serving_operator_id: the operator that serves
    stalls:
      about: A row per input that held an operator's events back when the run ended.
      columns:
        events: how many were held
        input_id: the silent input; null for a source
        progress_ns: its last watermark; null if none came
    plans:
      about: A row per round of planning.
      columns:
        time_ns, end_ns: its start and end
        trigger: "`subscription`, `failure`, or the adaptation's kind"
        outcome: "`adopted`, `kept`, `infeasible`, `no_route`; or `stayed`, where a node had no route and kept the operators"
        old_cost, new_cost: the costs of the two plans, where they were measured or, by `planned_migration`, predicted
        reason: why it was refused, or the constraint that the new plan breaks
    solutions:
      about: A row per round of [the integer program](../placement.md#the-integer-program), for the query that was then to be placed.
      columns:
        time_ns: when it was solved
        queries: how many were planned together
        limit: "`branches` or `time`, if that stopped the solver; null if its answer is proven"
        cost: of those queries' plans together; null if this one got none
        bound: a cost that no plans for them are below
        gap: the cost less the bound, over the cost
    migrations:
      about: A row per move of an operator.
      columns:
        time_ns, end_ns: its start and its arrival; null if it never arrived
        origin, destination: the old and the new host
        state_events, state_bytes: the state that had to travel
        downtime_ns: how long it ran nowhere, until it arrived or the run ended
    reconfigurations:
      about: A row per mobility class that a sink has [estimated](../adaptation.md#automatic-reconfiguration).
      columns:
        time_ns: when
        mobility_class: the class
        placement: the policy from then on
        carry: whether messages use DTN routing from then on
        generation: the query's generation from then on
    usage:
      about: A row per query, with [an oracle's figures](../placement.md#bounds). The run itself writes it.
      columns:
        step_ns, steps: the length and number of the model's steps
        connected_steps: those in which no source was cut off from the sink
        usage_bytes, static_bytes, clairvoyant_bytes, floor_bytes: as in `metrics`

  Proximity events:
    proximities:
      about: A row per announced type and area.
      columns:
        proximity_id: its id
        producer: the node that announces it
        subject: the type's subject
        group_id: the hash that names its group
        time_ns, end_ns: while it is announced
        x_m, y_m: its anchor; null if it moves
        radius_m: of a circle
        width_m, height_m: of a rectangle
        reference_x_m, reference_y_m: the anchor's place in a rectangle
    subscriptions:
      about: A row per subscription.
      columns:
        subscription_id: its id
        subject, filter: what it asks for
        time_ns, end_ns: while it holds
        stream: the query's stream that it feeds
    publications:
      about: A row per event raised.
      columns:
        publication_id: its id
        time_ns, producer: when it was raised, and by whom
        subject: its subject
        expires_ns: when it expires
        content: its parameters, as JSON
        sent: whether its producer was up and inside its proximity
    due:
      about: A row per delivery in the ground truth.
    deliveries:
      about: A row per call of a handler.
      columns:
        time_ns: when
        delay_ns: since the event was raised
        verdict: "`true`, `false`, `duplicate` or `cached`"
    fates:
      about: A row per node and fate.
      columns:
        fate: >-
          `delivered`, `undiscovered`, `collision` (of group ids), `not_subscribed`, `outside`, `filtered`, `expired`, `out_of_order`, `repeated`,
          or `down` (it was due while the node was down)
        events: how many events met that fate there
    refusals:
      about: A row for each event in `fates` that was not delivered.
      columns:
        time_ns: when
        fate: as in `fates`
    broadcasts:
      about: A row per message of the service. A request for a producer's cache has the kind `subscription`, and the answer a `resend` of 1.
    visits:
      about: A row per period in which a node was truly in another's proximity.
      columns: &period
        time_ns, end_ns: its start and end
    discoveries:
      about: A row per period in which a node knew of a proximity.
      columns: *period
    memberships:
      about: A row per period in which a node was in a proximity's group.
      columns: *period

  Range queries:
    ranges:
      about: A row per range. Each consumer has a `query_id`, and each of its requests is a `generation`.
      columns:
        range_id: its number within its consumer
        x_m, y_m, radius_m: its circle
        from_ns, end_ns: it covers the readings from the first to just before the second
        time_ns: when the consumer switched to it
        caught_up_ns: when the consumer had every result from before the switch, or null
        closed_ns: when it had all the others, or null
        generation: the request that answered it
        prepared: whether that was made ahead
    computations:
      about: A row per request that the broker took. A computation's operators and messages are charged to the request that started it.
      columns:
        time_ns: when
        generation: the request
        x_m, y_m, from_ns: the centre and start that it asked for
        serving_query_id, serving_generation: the request whose computation serves it

  An own application:
    applications:
      about: A row per run that has [an own application](../own_application.md).
      columns:
        name: that of its file
        start_ns, end_ns: when it starts and stops
    records:
      about: A row for each call of `node.log`.
      columns:
        time_ns: when
        name, value: as given; the value may be null
        fields: the keyword arguments as a JSON object; null if there were none

  Nodes:
    nodes:
      about: A row per node.
      columns:
        label: its name in the scenario or trace
        sink: whether it is a sink
    trajectories:
      about: A row per corner of a node's path. Motion between corners is straight.
      columns:
        time_ns: when
        x_m, y_m: where; null if the node is absent, or the trace has no positions
    links:
      about: A row per contact, with outages cut out.
      columns:
        a, b: the two nodes
        up_ns, down_ns: its start and end; the end is null if it outlasts the horizon
    classes:
      about: A row per node that has [a class](../infrastructure.md). Any other has only a radio.
      columns:
        name: of its class
        radio, wired, cellular: whether the node has that interface
    backhaul_links:
      about: A row per wire, and per spell of a node's cellular link to the gateway, with outages cut out. `links` has only the radios'.
      columns:
        a, b: the two nodes
        link: "`wired` or `cellular`"
        up_ns, down_ns: its start and end; the end is null if it outlasts the horizon
    attachments:
      about: A row per attachment of a node to a roadside unit, as that node saw it.
      columns:
        unit: the roadside unit
        hops: by radio to it, at the start
        time_ns, end_ns: when the unit's answer came, and when the node left; null if it never did
    hop_links:
      about: With a backhaul, a row per row of `messages` that had a route. Join them by all other columns. Empty with `log.level=metrics`.
      columns:
        message_id, hop, time_ns, sender: as in `messages`
        link: "`radio`, `wired` or `cellular`"
    link_traffic:
      about: With a backhaul, a row per kind of link, at both log levels.
      columns:
        link: "`radio`, `wired` or `cellular`"
        messages, bytes: its part of `overhead_messages` and `overhead_bytes`
        signal_messages, signal_bytes: the backhaul's signalling on it, which is part of `beacon_messages` and `beacon_bytes`
    faults:
      about: A row per fault that began before the run ended.
      columns:
        time_ns, end_ns: its start and end; null if it is permanent
        kind: "`crash`, `flat`, `outage` or `scarcity`"
        other: the other end of an outage
    energy:
      about: A row per node.
      columns:
        sending_nj, receiving_nj, beacon_nj, processing_nj, idle_nj: nanojoules, in the parts of `metrics`
