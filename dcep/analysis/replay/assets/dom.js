// Making elements. Text from an archive only ever becomes a text node.

const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Adds an SVG element to another. */
function addShape(parent, tag, attributes = {}, text = "") {
  const made = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return parent.appendChild(made);
}

/** Leaves equal text alone, which spares the browser a layout in each frame. */
function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

const counted = (number) => number.toLocaleString("en");
const plural = (number, noun) => `${counted(number)} ${noun}${number === 1 ? "" : "s"}`;
const inSeconds = (time) => `${time.toFixed(3)} s`;
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
