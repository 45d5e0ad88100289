// Where the archive is, as commands must name it. The page holds no path of the machine that wrote it.

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);
const shell = (...words) => words.flat().map(quoted).join(" ");

// Its own folder, if that still has the archive's name.
function ownFolder(usual) {
  if (location.protocol !== "file:" || location.host) return null;
  let path;
  try {
    path = decodeURIComponent(location.pathname).replace(/^\/(?=[A-Za-z]:\/)/, "");
  } catch {
    return null; // a name that is not UTF-8
  }
  return path.endsWith(`/${usual.split("/").at(-1)}/report.html`) ? path.slice(0, path.lastIndexOf("/")) : null;
}

const archive = {
  usual: document.querySelector("main").dataset.archive,
  found: null,
  get path() {
    return this.found?.replace(/^-/, "./-") ?? this.usual;
  },
  // Where its trace files and plug-ins are looked for.
  get project() {
    return this.found?.match(/^(.+)\/results\/[^/]+\/?$/)?.[1].replace(/^-/, "./-");
  },
  moveTo(path) {
    this.found = path || null;
    for (const place of document.querySelectorAll(".archive")) place.textContent = quoted(this.path);
  },
};
