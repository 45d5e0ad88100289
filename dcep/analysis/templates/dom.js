"use strict";

const byId = (id) => document.getElementById(id);

// Strings become text nodes, so a label is never read as HTML.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child !== null && child !== false));
  return made;
}

function select(id, options, chosen, onChoice) {
  const made = element("select", { id, onchange: () => onChoice(options[made.selectedIndex][0]) });
  made.append(...options.map(([value, text]) => new Option(text, value, false, value === chosen)));
  return made;
}

function checkbox(id, text, checked, onChange) {
  const box = element("input", { id, type: "checkbox", checked, onchange: () => onChange(box.checked) });
  return element("label", {}, box, " ", text);
}

function table(columns, rows) {
  const cells = (tag, row) => element("tr", {}, row.map((cell) => element(tag, {}, cell)));
  return element("table", {}, cells("th", columns), rows.map((row) => cells("td", row)));
}

// As the report's tables round.
function rounded(value) {
  if (value === null) return "–";
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en-US", digits).replace("-", "−");
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The browser writes the PDF, on a page of the element's size, and names it by the title.
function printAlone(shown, name) {
  const [{ offsetWidth: width, offsetHeight: height }, { title }] = [shown, document];
  const copy = element("div", { id: "printed" }, Array.from(shown.cloneNode(true).children));
  const style = element("style", {}, `@page { size: ${width + 24}px ${height + 48}px; margin: 12px } #printed { width: ${width}px }`);
  document.body.append(copy, style);
  document.title = name;
  addEventListener("afterprint", () => ([copy, style].forEach((each) => each.remove()), (document.title = title)), { once: true });
  print();
}

// The command stays selected, for whom the browser denies the clipboard.
function copyButton(code) {
  const button = element("button", { type: "button", ariaLive: "polite" }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
  };
  button.onblur = () => (button.textContent = "Copy");
  return button;
}

function commandLine(text) {
  const code = element("code", {}, text);
  return element("div", { className: "command" }, code, copyButton(code));
}
