// The report can be read without any of this.

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (sign) => sign.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function main() {
  archive.moveTo(ownFolder(archive.usual));
  for (const code of document.querySelectorAll(".command code")) code.after(copyButton(code));
  if (!byId("data")) return;

  const data = await unpacked(byId("data").textContent);
  byId("explorer").hidden = false;
  const explorer = new Explorer(data);
  byId("archive").value = archive.found ?? "";
  byId("archive").oninput = explorer.changing((event) => archive.moveTo(event.target.value.trim()));

  // A contest's report also shows runs of another archive.
  const known = new Set(data.sweeps.flatMap(({ points }) => points.flatMap(({ runs }) => runs.map(([id]) => id))));
  for (const button of document.querySelectorAll("button[data-run]")) {
    button.disabled = !known.has(button.dataset.run);
    button.onclick = () => showRun(data, button.dataset.run);
  }
}

main();
