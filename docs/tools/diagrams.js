// Draws ```mermaid blocks. Only a page that has one fetches Mermaid, and offline it shows their source.
addEventListener("load", async () => {
  const blocks = document.querySelectorAll("code.language-mermaid");
  if (!blocks.length) return;
  const { default: mermaid } = await import("https://cdn.jsdelivr.net/npm/mermaid@11/dist/mermaid.esm.min.mjs");
  for (const { parentElement, textContent } of blocks) {
    Object.assign(parentElement, { className: "mermaid", textContent });
  }
  await mermaid.run();
});
