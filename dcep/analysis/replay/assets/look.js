// Colours and signs. Red is kept for what is lost, and green for what is detected.

const COLOURS = {
  ink: "#1c2733",
  quiet: "#566373",
  paper: "#ffffff",
  relay: "#8793a3",
  link: "#d3dae3",
  traffic: "#b4bfcc",
  lost: "#d92b20",
  lostTraffic: "#efa39e",
  detected: "#009e73",
  false: "#e69f00",
  source: "#f0b429",
  producer: "#0f8b9e",
  area: "#0f8b9e",
  operator: "#3b3486",
  carried: "#8c6d31",
  highlight: "#ffd83d",
  wire: "#6b7787",
  station: "#e8ecf1",
  unit: "#7b4fb3",
  unitFill: "#e9def7",
};

const KIND_COLOURS = new Map([
  ["event", "#0072b2"],
  ["subscription", "#e69f00"],
  ["unsubscription", "#8c6d31"],
  ["ack", "#56b4e9"],
  ["marker", "#cc79a7"],
  ["request", "#6f42c1"],
  ["announcement", "#999933"],
  ["application", "#117733"],
  ["placement", "#882255"],
  ["adaptation", "#44aa99"],
  ["migration", "#3b3486"],
  ["reconfiguration", "#aa4499"],
  ["summary", "#7a8aa0"],
  ["beacon", "#a5aeba"],
]);
const kindColour = (kind) => KIND_COLOURS.get(kind) ?? COLOURS.quiet;

// In the order of their rows on the timeline, each with the corners and the turn of its sign.
const CHANGES = new Map([
  ["placement", { colour: "#0b7285", corners: 4, turn: Math.PI / 4 }],
  ["migration", { colour: COLOURS.operator, corners: 3, turn: 0 }],
  ["reconfiguration", { colour: "#aa4499", corners: 6, turn: 0 }],
  ["fault", { colour: "#a85400", corners: 4, turn: 0 }],
]);

const OPERATOR_SIGNS = new Map([
  ["and", "&"],
  ["or", "|"],
  ["then", "→"],
  ["overlap", "<>"],
]);
const operatorSign = (operator) =>
  String(OPERATOR_SIGNS.get(operator.kind) ?? operator.stream ?? operator.kind);

const FONT = 'system-ui, "Liberation Sans", sans-serif';
