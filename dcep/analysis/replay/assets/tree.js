// A query's operator tree, with each operator's present hosts.

const TREE = { column: 76, level: 46, width: 58, height: 18, smallest: 0.75 };

class Tree {
  constructor(card, run) {
    Object.assign(this, { card, run, svg: card.querySelector("svg"), query: undefined });
    card.hidden = !run.queries.length;
  }

  update(scene, query) {
    if (query !== this.query) this.build(query);
    const stays = grouped(scene.stays, (stay) => `${stay.query_id} ${stay.operator_id}`);
    const own = (rows, id) => rows.findLast((row) => row.query_id === query && row.operator_id === id);
    for (const [id, { group, host }] of this.shown) {
      const there = (stay) => !stay.on_producer || scene.places[stay.node];
      const hosted = (stays.get(`${query} ${id}`) ?? []).filter(there);
      const hosts = [...new Set(hosted.map((stay) => this.run.labelOf(stay.node)))];
      const move = own(
        scene.migrations.filter((each) => scene.time < each.end),
        id,
      );
      const share = own(scene.shares, id);
      let text = "no host";
      const spread = hosted.some((stay) => stay.on_producer !== null); // which is null for a replica
      if (spread && hosts.length > 1) text = `${hosts.length} nodes`;
      else if (hosts.length) text = `on ${hosts.join(", ")}`;
      else if (move) text = `to ${this.run.labelOf(move.destination)}`;
      else if (share) text = `by query ${share.serving_query_id}`;
      setText(host, shortened(text, 14));
      group.classList.toggle(
        "placed",
        hosted.some((stay) => stay.active),
      );
      group.classList.toggle("blamed", scene.event?.query_id === query && scene.event.operator_id === id);
    }
  }

  build(query) {
    const operators = this.run.trees.get(query) ?? [];
    const children = grouped(operators, (operator) => operator.parent_id);
    Object.assign(this, { query, shown: new Map() });
    this.card.querySelector(".text").textContent =
      this.run.queries.find((each) => each.query_id === query)?.text ?? "";
    this.svg.replaceChildren();
    const edges = addShape(this.svg, "g");
    let [leaves, levels] = [0, 0];
    const place = (operator, level) => {
      const below = children.get(operator.operator_id) ?? [];
      children.delete(operator.operator_id); // a damaged table may have a cycle
      const xs = below.map((child) => place(child, level + 1));
      const [x, y] = [
        xs.length ? (xs[0] + xs.at(-1)) / 2 : (leaves++ + 0.5) * TREE.column,
        level * TREE.level + 2,
      ];
      for (const to of xs)
        addShape(edges, "path", { d: `M${x} ${y + TREE.height / 2}H${to}V${y + TREE.level}` });
      levels = Math.max(levels, level + 1);
      this.add(operator, x, y);
      return x;
    };
    for (const root of children.get(null) ?? []) place(root, 0);
    const width = leaves * TREE.column;
    this.svg.setAttribute("viewBox", `0 0 ${width} ${Math.max(0, levels * TREE.level - 8)}`);
    this.svg.style.width = `clamp(${width * TREE.smallest}px, 100%, ${width}px)`;
  }

  add(operator, x, y) {
    const group = addShape(this.svg, "g", { class: "operator", transform: `translate(${x} ${y})` });
    addShape(group, "title", {}, operator.text);
    addShape(group, "rect", { x: -TREE.width / 2, width: TREE.width, height: TREE.height, rx: 4 });
    addShape(
      group,
      "text",
      { class: "name", y: 13 },
      shortened(`${operator.operator_id}: ${operatorSign(operator)}`, 9),
    );
    this.shown.set(operator.operator_id, {
      group,
      host: addShape(group, "text", { class: "host", y: TREE.height + 12 }),
    });
  }
}
